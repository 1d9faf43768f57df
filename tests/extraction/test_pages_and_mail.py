"""Web pages and e-mail as `extract` reads them."""

import base64
import gzip
import json
from email.message import EmailMessage

import cases
import pytest
import tiny

PLAIN = cases.CASES["plain"]
BODY = "The council met on Monday, and voted to close the bridge. " * 5 + "Bo left."
SITE = """<!doctype html><html><head><title>Acme hires
 | The Daily</title><style>p {color: red}</style><script>let a = "<p>No</p>"</script></head><body>
<header><h1>The Daily</h1><a href="/">Subscribe</a></header><nav><ul><li>Home<li>Sport</nav>
<div role="navigation">Back</div><!-- No --><template><p>No</p></template><noscript>Allow scripts</noscript>
<article><header><h1>Acme hires</h1><p>By Cy</header>
<p>Acme <b>hi</b>red
    Bo &amp; Al&#8217;s son.<span hidden>No</span><span style="DISPLAY: none">No</span></p>
<ul><li>One<li>Two</ul><table><tr><td>A<td>B</table>First<br>
second<br><br>third<pre>x
y</pre><footer>Filed in Oslo</footer></article><footer>Copyright</footer></body></html>"""
HEAD = b"From: Cy <cy@example.com>\nSubject: Hi\n"


@pytest.fixture
def extract(cli, rose_checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()

    def run(files, *flags):
        for name, content in files.items():
            (tmp_path / "in" / name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = cli("extract", rose_checkpoint, "in", *flags)
        result.records = [json.loads(line) for line in result.out.splitlines()]
        result.texts = [record["text"] for record in result.records]
        return result

    return run


def test_a_page_is_its_article_without_what_surrounds_it(extract):
    result = extract({"a.html": SITE})
    [record] = result.records
    assert record["text"].split("\n\n") == [
        *("Acme hires", "By Cy", "Acme hired Bo & Al’s son.", "One", "Two", "A", "B"),
        *("First\nsecond", "third", "x\ny", "Filed in Oslo"),
    ]
    assert (record["id"], record["meta"]) == ("in/a.html", {"title": "Acme hires | The Daily"})
    assert "Characters left out in menus" in result.err


def test_events_are_found_in_the_extracted_text(extract):
    files = {"a.HTM": f"<nav>Home</nav><p>{PLAIN['text']}", "b.eml": f"To: bo@example.com\n\n{PLAIN['text']}\n"}
    assert [tiny.spans(record) for record in extract(files).records] == [tiny.spans(PLAIN)] * 2


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<div><header><h2>Headline</h2><nav>Home</nav></header><p>Body</div>", "Headline\n\nBody"),
        ("<header>The Daily</header><main><header>Lead</header>Body</main>", "Lead\n\nBody"),
        ("<blockquote>Words<footer>Bo</footer></blockquote>", "Words\n\nBo"),
        (f"<header><nav>Home</nav><p>{BODY}", BODY),
        (f"<div hidden><p>{BODY}</div><footer>Copyright</footer>", BODY),
        ('<body style="display:none"><form>Body<p hidden="until-found">More', "Body\n\nMore"),
        ("<nav><div>Home</nav>Body</body></html>More", "BodyMore"),
        ("One<nav>Home</nav>Two", "One\n\nTwo"),
        ("<div>" * 3000 + "Deep", "Deep"),
    ],
    ids=range(9),
)
def test_body_text_is_never_taken_for_its_surroundings(extract, html, text):
    assert extract({"a.html": html}).texts == [text]


def test_a_page_with_no_text_is_kept_and_named(extract):
    result = extract({"a.html": "<div id=app></div><script>fill()</script>"})
    assert (result.texts, "Pages with no text" in result.err) == ([""], True)


def test_each_page_is_decoded_as_it_declares(extract):
    text = "Blå “bær”"
    files = {
        "a.html": f"<p>{text}",
        "b.html": f'<meta charset="ISO-8859-1"><p>{text}'.encode("cp1252"),
        "c.html": f'<meta http-equiv="Content-Type" content="text/html; charset=windows-1252">{text}'.encode("cp1252"),
        "d.html": f'<meta charset="latin1"><p>{text}'.encode("utf-16"),
        "e.html.gz": gzip.compress(f"\ufeff<p>{text}".encode()),
    }
    assert extract(files).texts == [text] * 5
    assert extract({"a.html": text.encode("cp1252")}, "--encoding", "cp1252").texts == [text] * 5


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.html", b"<p>\nBl\xe5 b", "in/a.html, line 2: the text is not UTF-8 (byte 0xe5). Save this file again"),
        ("a.html", b"<meta charset=utf-8>\nBl\xe5 b", 'in/a.html, line 2: the text is not "utf-8", as the file'),
        ("a.html", "<p>Hi".encode("utf-16-le"), "full of NULs"),
        ("a.html", "<div>" * 10_001, "over 10,000 elements"),
        ("a.html.gz", gzip.compress(b" " * 50_000_001, 1), "over the limit of 50 MB"),
        ("a.eml", "Just some words.", "this is no e-mail"),
        ("a.eml", HEAD + b"\nBl\xe5 b", "in/a.eml, body, line 1: the text is not UTF-8"),
        ("a.eml", HEAD + b"Content-Type: text/plain; charset=elvish\n\nHi", "no such encoding"),
        ("a.eml", HEAD + b"Content-Type: multipart/mixed; boundary=x\n\nHi", "parts cannot be found"),
        ("a.eml", HEAD + b"Content-Transfer-Encoding: base64\n\nSGVpI", "base64 text is damaged"),
        ("a.eml", b"Content-Type: message/rfc822\n\n" * 2000, "nested too deeply"),
        ("a.eml", b"To: " + b"a " * 60_000, "over 100,000 characters"),
    ],
    ids=range(12),
)
def test_a_file_that_cannot_be_read_is_rejected_with_its_cause(extract, name, content, message):
    result = extract({name: content, "b.txt": "Hi."})
    assert (result.code, result.texts, message in result.err) == (3, ["Hi."], True), result.err


def test_format_picks_one_kind_and_reads_any_name(extract, cli, rose_checkpoint):
    result = extract({"a.html": "<p>Page", "b.eml": HEAD + b"\nMail", "c.txt": "Text"}, "--format", "EML")
    assert (result.texts, "a.html, c.txt" in result.err) == (["Hi\n\nMail"], True)
    piped = cli("extract", rose_checkpoint, "-", "--format", "html", stdin="<nav>Home</nav>Page")
    assert json.loads(piped.out)["text"] == "Page"
    assert "html, eml" in extract({}, "--format", "pdf").err


@pytest.mark.parametrize(
    "rest",
    [
        "\nBlå bær.\n".encode(),
        "Content-Type: text/plain; charset=us-ascii\r\n\r\nBlå bær.\r\n".encode(),
        b"Content-Type: text/plain; charset=latin1\nContent-Transfer-Encoding: Quoted-Printable\n\nBl=E5 b=\n=E6r.",
        b"Content-Transfer-Encoding: base64 \n\n" + base64.b64encode("Blå bær.".encode()),
        b"Content-Type: text/html\n\n<meta charset=latin1><style>p {}</style><p>Bl\xe5\nb&aelig;r.",
        "Content-Type: text/plain; format=flowed\n\nBlå \nbær.".encode(),
        "Content-Type: text/plain; Format=Flowed; DelSp=Yes\n\nBlå b \nær.".encode(),
        "Content-Type: multipart/alternative; boundary=x\n\n--x\n\n \n--x\nContent-Type: text/html\n\n"
        "<p>Blå bær.\n--x--".encode(),
    ],
    ids=range(8),
)
def test_every_form_of_a_body_gives_the_same_text(extract, rest):
    assert extract({"a.eml": HEAD + rest, "b.eml": b"\xef\xbb\xbf\n" + HEAD + rest}).texts == ["Hi\n\nBlå bær."] * 2


def test_flowed_lines_join_only_within_a_depth_of_quotation(extract):
    body = b"Content-Type: text/plain; format=flowed\n\n>> a \n>> b \n> c\n>\n From d \ne \n-- \nCy"
    assert extract({"a.eml": HEAD + body}).texts == ["Hi\n\n>> a b \n> c\n>\nFrom d e \n-- \nCy"]


def test_headers_go_into_meta_and_attachments_are_counted(extract, cli, tmp_path):
    message, forwarded = EmailMessage(), EmailMessage()
    forwarded["Subject"] = "Earlier"
    forwarded.set_content("Al left.")
    headers = {"from": "Åse <a@example.com>", "to": "b@example.com", "subject": "Blå bær " * 12 + "igjen"}
    for key, value in {**headers, "date": "Tue, 05 Mar 2024 23:30:00 -0800"}.items():
        message[key] = value
    message.set_content("Plain.")
    message.add_alternative("<p>Rich.", subtype="html")
    message.get_payload(1).add_related(b"x", "image", "png")
    message.add_attachment(b"x", "application", "pdf", filename="årsmelding.pdf")
    message.add_attachment("Notes", filename="notes.txt")
    message.add_attachment(forwarded)
    result = extract({"a.eml": message.as_bytes()})
    [record] = result.records
    assert record["text"] == f"{headers['subject']}\n\nPlain.\n\nEarlier\n\nAl left."
    attachments = ["image/png", "årsmelding.pdf", "notes.txt"]
    assert record["meta"] == {**headers, "date": "2024-03-05T23:30:00-08:00", "attachments": attachments}
    assert 'Attachments left unread, and named in "meta": 3, first in in/a.eml' in result.err
    assert extract({}, "-o", "events/").code == cli("report", "events", "-o", "report.html").code == 0
    assert "2024-03-05" in (tmp_path / "report-tables" / "timeline.csv").read_text(encoding="utf-8")


def test_a_damaged_header_or_end_is_named_and_the_body_is_read(extract):
    mail = b"From: <@\nDate: soon\nSubject: Bl\xe5\nContent-Type: multipart/mixed; boundary=x\n\n--x\n\nBo le"
    result = extract({"a.eml": mail})
    assert (result.code, result.texts, result.records[0]["meta"]["date"]) == (0, ["Bl\ufffd\n\nBo le"], "soon")
    assert "unreadable letters" in result.err and "break off" in result.err


def test_no_sentence_runs_from_a_heading_or_a_subject_into_the_text(extract):
    heading, body = "Police arrest man after crash in Oslo", "Acme hired Bo Lund on Monday."
    result = extract({"a.html": f"<h1>{heading}</h1><p>{body}</p>", "b.eml": f"Subject: {heading}\n\n{body}"})
    assert result.texts == [f"{heading}\n\n{body}"] * 2
    assert [record["sentences"] for record in result.records] == [[[0, 37], [39, 68]]] * 2
