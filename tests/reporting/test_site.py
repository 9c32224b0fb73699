import shutil
from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text.append(data)


def test_the_page_stands_alone_and_markup_in_a_title_stays_text(ask, demo, tmp_path):
    assert ask("report -o site").out == "site/index.html\n"
    page = Page(tmp_path / "site" / "index.html")
    assert [a.get("src") or a["href"] for _, a in page.tags if {"src", "href"} & a.keys()] == [
        "data:,"
    ]
    assert [tag for tag, _ in page.tags].count("script") == 2
    assert demo.hostile in page.text


def test_every_cell_is_in_the_grid_without_javascript(ask, tmp_path):
    ask("report -o site")
    rows = {}
    for tag, attributes in Page(tmp_path / "site" / "index.html").tags:
        if "data-id" in attributes:
            cells = rows[attributes["data-id"].removeprefix("demo/")] = []
        elif tag == "td":
            cells.append(attributes["aria-label"])
    assert rows["c_gradient"] == ["passed", "passed", "bug in some variants"]
    assert rows["gap"] == ["passed", "not measured", "passed"]
    assert rows["on_purpose"] == ["changed", "changed", "passed"]
    assert rows["reworded"] == ["limit"] * 3
    assert (rows["added"][0], rows["hostile"][2]) == ("unsupported", "unexpected")


def test_the_same_records_give_the_same_page_with_or_without_the_cache(ask, tmp_path):
    ask("report -o one")
    ask("report -o two")
    assert (tmp_path / "one/index.html").read_bytes() == (tmp_path / "two/index.html").read_bytes()


def test_each_recorded_device_has_a_page(ask, demo, tmp_path):
    demo.record("gap", "2.3.1", "passed", device="cuda")
    assert ask("report -o site").out.split() == ["site/index.html", "site/cuda.html"]
    assert ("a", {"href": "cuda.html"}) in Page(tmp_path / "site" / "index.html").tags


def test_with_no_records_it_says_how_to_make_some(ask, demo):
    shutil.rmtree(demo.results)
    assert "`hookrepro run demo --torch 2.1,latest --record`" in ask("report -o s", status=2).err
