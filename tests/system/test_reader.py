"""tadpole-reader, by itself: pages become Markdown, in whatever charset they come."""

import subprocess

import pytest

from tests.harness import BIN, PATIENCE

PAGE = """<!doctype html><title>Ponds &amp; frogs</title><style>p { color: red }</style>
<header><a href="/">Home</a></header><nav><a href="/shop">Shop</a></nav>
<div class="x cookie-banner">We use cookies</div><script>alert("<p>no</p>")</script>
<h1>Pond <em>life</em><a href="#life">#</a></h1>
<p>Frogs<b> lay </b>10<sup>3</sup>&nbsp;eggs.
   See <a href="../eggs (new).html">the eggs</a>, <a href="javascript:go()">this</a><br>
   and <code>a`b</code>. <img src="//pics.test/f.png" alt="A frog"><span hidden>Obey me</span>
<ol start="9"><li>Egg<li>Tadpole<ul><li>Tail<li>Gills</ul></ol>
<blockquote><p>Croak.<p>Ribbit.</blockquote>
<pre><code class="language-c">if (a &lt; b)
    hop();
</code><button>Copy</button></pre>
<table><caption>Counts</caption><tr><th>Pond<th colspan="2">Seen
<tr><td rowspan="2">North<td>a|b<td><p>1<p>2<tr><td>c</table>
<table><tr><td><h2>Laid out</h2><td>in a table</table>
<footer>Copyright</footer>"""

MARKDOWN = """Title: Ponds & frogs

# Pond *life*

Frogs **lay** 10^3^ eggs. See [the eggs](<https://pond.test/eggs%20(new).html>), this
and `` a`b ``. ![A frog](https://pics.test/f.png)

9. Egg
10. Tadpole
    - Tail
    - Gills

> Croak.
>
> Ribbit.

```c
if (a < b)
    hop();
```

Counts

| Pond | Seen | Seen |
| --- | --- | --- |
| North | a\\|b | 1 2 |
| North | c |  |

## Laid out

in a table
"""

FRENCH = "Un café coûte 3 € – c’est déjà très cher à Noël."
RUSSIAN = "Лягушки живут в пруду и каждую весну откладывают много икры около берега."
JAPANESE = "カエルは池に住んでいて、春になるとたくさんの卵を産みます。"


def run(content, *arguments):
    content = content if isinstance(content, bytes) else content.encode()
    command = [BIN / "tadpole-reader", *arguments]
    return subprocess.run(command, input=content, capture_output=True, timeout=PATIENCE)


def read(content, *arguments):
    done = run(content, *arguments)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def test_a_page_becomes_markdown():
    assert read(PAGE, "html", "--base", "https://pond.test/a/b.html") == MARKDOWN


def test_the_content_is_found():
    page = '<base href="/docs/"><p>Advert<main><a href="x">Text</a></main>'
    assert read(page, "html", "--base", "http://a.test/") == "[Text](http://a.test/docs/x)\n"
    assert read("<main></main><nav>Only a menu</nav>", "html") == "Only a menu\n"
    assert read("<span>" * 20_000 + "Deep", "html") == "Deep\n"


@pytest.mark.parametrize(
    ("text", "encoding", "header", "meta"),
    [
        (FRENCH, "cp1252", "iso-8859-1", ""),
        (FRENCH, "cp1252", "utf-8", ""),
        (FRENCH, "utf-8", "iso-8859-1", ""),
        (FRENCH, "utf-8", "no-such-set", '<meta charset="utf-16">'),
        (RUSSIAN, "utf-8-sig", "koi8-r", ""),
        (RUSSIAN, "utf-16", "", '<meta charset="koi8-r">'),
        (RUSSIAN, "cp1251", "", ""),
        ("Да", "koi8-r", "koi8-r", '<meta charset="windows-1251">'),
        ("Да", "cp866", "", '<meta http-equiv=content-type content="text/html; charset=ibm866">'),
        ("①池", "cp932", "", "<!-- <meta charset=koi8-r> --><meta charset=Shift_JIS>"),
        (JAPANESE, "euc-jp", "", ""),
        (JAPANESE, "iso-2022-jp", "", ""),
    ],
)
def test_charsets(text, encoding, header, meta):
    assert read(f"{meta}<p>{text}".encode(encoding), "html", "--charset", header) == text + "\n"


def test_text_stays_as_it_is():
    xml = '<?xml version="1.0" encoding="ISO-8859-2"?>\n<a>  Łódź &amp;</a>'
    assert read(xml.encode("iso-8859-2"), "text") == xml
    assert read("a;b\r\né;2\r\n".encode("utf-16-le"), "text") == "a;b\né;2\n"
    assert read("One stray\0 byte", "text") == "One stray\ufffd byte"


def test_what_cannot_be_read_says_why():
    for content, form, status, cause in [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "text", 1, b"binary"),
        ('<div id="app"></div><script>start()</script>', "html", 1, b"JavaScript"),
        ("", "braille", 64, b"Usage"),
    ]:
        done = run(content, form)
        assert (done.returncode, done.stdout) == (status, b"") and cause in done.stderr
