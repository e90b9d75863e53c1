"""One sentence for each corpus of the zero-shot benchmark, in the folder `data`."""

from support.samples import write

CROSSNER = "Ada\tB-person\nmet\tO\nAda\tB-person\nat\tO\nthe\tO\nUN\tB-organisation\nfair\tB-misc\n"


def write_corpora():
    for domain in ("ai", "literature", "music", "politics", "science"):
        write(f"data/crossner/ner_data/{domain}/test.txt", CROSSNER)
    write("data/mit/movie/test.txt", "O\tsee\nB-RATINGS_AVERAGE\tgood\n")
    write("data/mit/restaurant/test.txt", "O\tat\nB-Restaurant_Name\tzeds\n")
