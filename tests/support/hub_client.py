"""A process whose Hub is the stand-in. The Hub's client reads its settings only on import."""

import contextlib
import io
import multiprocessing
import os
import urllib.request
from concurrent.futures import ProcessPoolExecutor


@contextlib.contextmanager
def hub_client(url, home, **variables):
    """Gives `call(function, *arguments)`, which runs a module-level function in that process."""
    variables |= {"HF_ENDPOINT": url, "HF_HOME": str(home)}
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, _point_at_the_stand_in, (variables,)) as pool:
        yield lambda *call, **keywords: pool.submit(*call, **keywords).result(300)


def _point_at_the_stand_in(variables):
    for name in [name for name in os.environ if name.startswith(("HF_", "SPANSCORE_"))]:
        del os.environ[name]  # HF_HUB_DISABLE_XET among them
    os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0", **variables}
    from huggingface_hub import file_download

    def transfer(*, incomplete_path, xet_file_data, **others):
        url = f"{variables['HF_ENDPOINT']}/xet/{xet_file_data.file_hash}"
        with urllib.request.urlopen(url) as response:
            incomplete_path.write_bytes(response.read())

    file_download.xet_get = transfer
    import datasets

    datasets.config.USE_PARQUET_EXPORT = False  # that service has an address of its own


def command(*arguments):
    """The exit status, standard output and standard error of a spanscore command."""
    from spanscore.cli.main import main

    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main(list(map(str, arguments)))
        except SystemExit as ended:
            return ended.code or 0, out.getvalue(), err.getvalue()
    raise AssertionError("the command did not exit")


def loaded_rows(*arguments, **keywords):
    import spanscore

    return list(spanscore.load_dataset(*arguments, **keywords))
