import pytest


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error or a dialog, and reaches no other site."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    page, faults = browser.new_page(), []

    def guard(route):
        if route.request.url.startswith(("file:", "http://127.0.0.1:")):
            route.continue_()
        else:
            page.outside.append(route.request.url)
            route.abort()

    page.outside = []
    page.route("**/*", guard)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    yield page
    page.close()
    assert faults == []
