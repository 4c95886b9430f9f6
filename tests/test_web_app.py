"""The web app in Chromium and in Firefox."""

import csv
import io
import os
import re
import shutil
from pathlib import Path

import pytest
from firefox import firefox
from helpers import serving, sql
from instrument import Experiment
from rdkit import Chem
from website import (
    CURATOR,
    ESTER,
    ISOMER,
    LARGE,
    MARKUP,
    PASSWORD,
    PEAKS,
    SECRET_NAME,
    TOKEN,
    address,
    site,
)

from shiftdb.web import editor

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=120_000)
pytestmark = pytest.mark.slow

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text().partition("\n")[2]
PHONE, DESKTOP = {"width": 390, "height": 800}, {"width": 1280, "height": 900}
# What the database does not touch is tried on one kind.
sqlite_only = pytest.mark.parametrize("kind", ["sqlite"], indirect=True)


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


@pytest.fixture(scope="module")
def sites(new_database, tmp_path_factory, request):
    """One server for each kind of database, started when it is first needed."""
    started = {}

    def of(kind):
        if kind not in started:
            manager = site(new_database(kind), tmp_path_factory.mktemp("app"))
            started[kind] = manager.__enter__()
            request.addfinalizer(lambda: manager.__exit__(None, None, None))
        return started[kind]

    return of


@pytest.fixture
def client(sites, kind):
    return sites(kind)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or missing("Chromium is missing")
    quiet = ["--disable-quic", "--disable-gpu", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("axe")
    try:
        editor.fetch("axe-core", {"axe.min.js": "axe.js"}, folder)
    except OSError as error:
        missing(str(error))
    return (folder / "axe.js").read_text(encoding="utf-8")


@pytest.fixture
def page(browser, client):
    """A page that must raise no error, run no user's text and ask no other site for anything."""
    # The spinner would cost more processor time than all else.
    context = browser.new_context(
        base_url=str(client.base_url), viewport=DESKTOP, reduced_motion="reduce"
    )
    context.set_default_timeout(120_000)
    page, errors = context.new_page(), []
    page.requests = []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda said: "Security Policy" in said.text and errors.append(said.text))
    yield page
    assert not errors and page.title() != "run"
    own = re.compile(rf"data:|{re.escape(str(client.base_url))}/?[\w/.-]*$")
    assert [url for url in page.requests if not own.match(url.partition("#")[0])] == []
    context.close()


def result(page):
    return page.locator(".result:visible")


def settled(page, text):
    expect(result(page)).to_contain_text(text)
    expect(page.locator("#progress")).to_be_hidden()


def visit(page, view, expected, **fields):
    page.goto(f"/{address(view, **fields)}")
    settled(page, expected)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def atom(page, number):
    return page.locator(f"circle[data-atom='{number}']:visible").first


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, f"↓ {name}").click()
    return download.value.path().read_text(encoding="utf-8-sig")


def sign_in(page):
    page.goto("/")
    button(page, "Sign in").click()
    page.get_by_label("Curator's name").fill(CURATOR)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(button(page, "Sign out")).to_be_visible()


def test_the_one_box_leads_to_a_prediction_its_evidence_and_the_stored_compound(page):
    page.goto("/")
    page.fill("#start-text", "CCCCCCCCCBr")
    button(page, "Go").click()
    settled(page, "Predicted spectra")
    atom(page, 8).click()
    evidence = page.locator("#evidence")
    expect(evidence).to_contain_text(re.compile(r"C9: 3\d\.\d ppm"))
    expect(evidence).to_contain_text(MARKUP[:30])
    expect(evidence.locator(".thumbnail svg")).to_have_count(3)
    button(page, "More evidence").click()
    expect(evidence.locator(".thumbnail svg")).to_have_count(9)
    evidence.get_by_role("link", name="open n1").first.click()
    settled(page, MARKUP)
    expect(page.locator("tr.chosen:visible")).to_contain_text("33.9")
    page.go_back()
    settled(page, "Predicted spectra")
    page.reload()
    settled(page, "CCCCCCCCCBr")


@sqlite_only
def test_a_failed_verdict_leads_to_a_better_structure(page):
    visit(page, "verify", "Does not fit", structure=ISOMER, peaks=PEAKS)
    page.get_by_role("link", name="Propose a better structure").click()
    settled(page, "The first proposal is probably right")
    expect(page.locator(".hit:visible").first).to_contain_text("Break C")
    page.get_by_role("link", name="Verify this").first.click()
    settled(page, "Fits")


def test_a_search_leads_to_an_overlay_and_a_verdict(page):
    visit(page, "search", "ethyl benzoate", peaks="166.6, 132.8, 130.5, 129.5, 128.3, 60.9, 14.3")
    page.get_by_role("link", name="1. ethyl benzoate").click()
    settled(page, "yours below")
    assert result(page).locator(".plot rect.peak").count() == 7
    page.get_by_role("link", name="Verify against your peaks").click()
    settled(page, "Fits")

    visit(page, "search", "Hits 1 to 12", substructure="c1ccccc1")
    first = page.locator(".hit h3").all_inner_texts()
    page.get_by_role("link", name="Next").click()
    settled(page, "Hits 13 to")
    assert not {*first} & {*page.locator(".hit h3").all_inner_texts()}
    visit(page, "search", "vanillin", formula="C8H8O3", nucleus="13C")
    visit(page, "search", MARKUP, name="onerror")
    assert [row["name"] for row in csv.DictReader(io.StringIO(downloaded(page, "CSV")))] == [
        f"'{MARKUP}"
    ]
    visit(page, "search", "No stored compound", name=SECRET_NAME)


def test_a_verdict_shows_evidence_at_once_without_being_repeated(page):
    visit(page, "verify", "2 candidates", structure=f"{ISOMER}\n{ESTER} {MARKUP}", peaks=PEAKS)
    best = page.locator("article[data-candidate]").first
    expect(best.locator("h3")).to_contain_text(f"Fits Candidate 2 {MARKUP}")
    page.route("**/view/*", lambda route: route.abort())
    best.locator("circle[data-atom='3']:visible").dispatch_event("click")
    assert "Observed 166.4" in page.evaluate("document.querySelector('#evidence').innerText")
    assert sum(url.endswith("view/verify") for url in page.requests) == 1
    page.unroute_all()
    page.keyboard.press("Escape")
    assert "Structure verification" in downloaded(page, "Report")


def test_a_curator_repairs_undoes_reassigns_and_rejects(page, client):
    def ethyl():
        query = "SELECT ppm FROM usable_shift WHERE source_id = 'L1' AND atom < 2 ORDER BY atom"
        return [ppm for (ppm,) in sql(client.url, query)]

    sign_in(page)
    page.get_by_role("link", name="Curate").click()
    settled(page, "C1: 60.1 → 14.3; C2: 14.3 → 60.1")
    button(page, "Apply").click()
    settled(page, "No findings")
    assert ethyl() == [14.3, 60.1]
    button(page, "Undo").click()
    expect(page.locator("#done")).to_contain_text("was undone")
    assert ethyl() == [60.1, 14.3]
    button(page, "Audit everything again").click()
    page.locator(".finding", has_text="L1").get_by_role("link", name="Reassign by hand").click()

    page.get_by_text("Edit this 13C spectrum").click()
    page.get_by_label("C1", exact=True).fill("14,2")
    page.get_by_label("C2", exact=True).fill("60.2")
    button(page, "Save the assignment").click()
    settled(page, "60.1 → 14.2")
    assert ethyl() == [14.2, 60.2]
    page.get_by_text("Edit this 13C spectrum").click()
    page.locator(".editing").get_by_label("Reason").fill(MARKUP)
    page.locator(".editing").get_by_role("button", name="Reject").click()
    settled(page, "spectrum is rejected")
    assert ethyl() == []
    assert sql(client.url, "SELECT DISTINCT author FROM edit_log") == [(CURATOR,)]

    visit(page, "history", MARKUP)
    for left in (2, 1):
        undos = page.locator(".history:visible").get_by_role("button", name="Undo")
        expect(undos).to_have_count(left)
        undos.first.click()
    expect(undos).to_have_count(0)
    assert ethyl() == [60.1, 14.3]


def test_a_submission_is_previewed_and_then_stored(page, client):
    sign_in(page)
    peaks = "13C NMR (CDCl3) δ 208.9, 45.6, 29.8, 17.3, 13.7"
    fields = {"source": "bench", "source_id": "NB-7", "name": MARKUP, "doi": "10.1000/x"}
    visit(page, "submit", "will be private", structure="CCCC(C)=O", peaks=peaks, **fields)
    expect(page.locator("tr:visible", has_text="208.9")).to_contain_text("C4")
    stored = "SELECT ppm FROM usable_shift WHERE source_id = 'NB-7' AND atom = 3"
    assert not sql(client.url, stored)
    button(page, "Store as bench NB-7").click()
    settled(page, "automatically")
    expect(result(page)).to_contain_text("10.1000/x")
    assert sql(client.url, stored) == [(208.9,)]


@sqlite_only
def test_molecule_spectra_and_table_are_linked_and_can_be_taken_away(page):
    def chosen():
        atoms = page.locator("circle.chosen:visible").evaluate_all(
            "a => a.map(c => c.dataset.atom)"
        )
        rows = page.locator("tr.chosen th").all_inner_texts()
        return atoms, rows, page.locator(".spectrum .chosen text").all_text_contents()

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visit(page, "predict", "simulated at 600 MHz", structure=ESTER, solvent="CDCl3", mhz=600)
    ortho = (["6", "12"], ["C7, C13", "H7, H13"], ["C7,13", "H7,13"])
    methyl = (["0"], ["C1", "H1"], ["C1", "H1"])
    page.locator(".picture .shown text[data-atom='12']:visible").click()
    assert chosen() == ortho
    stick = page.locator(".spectrum g:has(text:text-is('C1')) .stick").bounding_box()
    page.mouse.click(stick["x"] + 5, stick["y"] + 10)
    assert chosen() == methyl
    number = page.locator("tr:has(button:text-is('C7, C13')) b")
    number.evaluate("one => one.scrollIntoView({block: 'end'})")
    place = number.bounding_box()
    page.keyboard.press("Escape")
    number.dblclick()
    assert chosen() == ortho and number.bounding_box() == place
    expect(
        page.get_by_role("button", name=re.compile(r"^C1 14\.\d ppm, H1 1\.\d\d"))
    ).to_be_visible()
    atom(page, 0).press("Enter")
    assert chosen() == methyl

    protons = page.locator(".spectrum").nth(1)
    protons.get_by_label("Zoom to the chosen signal").dispatch_event("click")
    page.keyboard.press("Escape")
    heights = [
        -float(y) for y in re.findall(r" ([\d.]+)", protons.locator(".curve").get_attribute("d"))
    ]
    heights = [one for one, before in zip(heights[1:], heights, strict=False) if one != before]
    tops = [b for a, b, c in zip(heights, heights[1:], heights[2:], strict=False) if a < b > c]
    assert len(tops) == 3 and tops[1] > tops[0]  # a triplet

    button(page, "Copy as journal text").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert re.search(r"^1H NMR \(600 MHz, CDCl3\) δ .*\(t, J = 7\.\d Hz, 3H\)", copied)
    assert len(list(csv.DictReader(io.StringIO(downloaded(page, "CSV"))))) == 10 + 7
    assert downloaded(page, "SVG").startswith("<svg")
    assert downloaded(page, "JCAMP-DX").startswith("##TITLE")


def test_slow_and_failing_requests_never_mix_up_or_lose_an_answer(page):
    visit(page, "predict", "CCCO", structure="CCCO")
    held, stale = [], page.locator(".stale:visible")
    page.route("**/view/predict", lambda route: held.append(route))
    for structure in ("CCCCl", "CCCN"):
        with page.expect_request("**/view/predict"):
            page.fill("#predict-structure", structure)
            page.keyboard.press("Enter")
        expect(page.locator("#progress")).to_contain_text("Predicting")
    atom(page, 2).click()
    expect(page.locator("#evidence")).to_contain_text(re.compile(r"C3: 6\d\.\d ppm"))  # propanol's
    for route in reversed(held):
        route.continue_()
    settled(page, "CCCN")
    expect(page.locator("#evidence")).to_be_hidden()
    expect(stale).to_have_count(0)

    page.unroute_all()
    page.route("**/view/predict", lambda route: route.fulfill(status=502, body="<h1>Bad gateway"))
    page.evaluate("scrollTo(0, 600)")
    page.locator("[data-view=predict] [name=solvent]").select_option("D2O")
    expect(page.locator("#error")).to_contain_text("status 502")
    expect(page.locator("#error")).to_be_in_viewport()
    expect(stale).to_be_in_viewport()
    expect(result(page)).to_contain_text("CCCN")
    page.unroute_all()
    button(page, "Try again").click()
    settled(page, "in D2O")
    expect(stale).to_have_count(0)
    page.fill("#predict-structure", "C1CC")
    expect(stale).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#error")).to_contain_text("ring is never closed")


@sqlite_only
@pytest.mark.parametrize("name", LARGE)
def test_large_molecules_stay_readable(page, name):
    visit(page, "predict", name, structure=f"{LARGE[name]} {name}", solvent="CDCl3")
    mol = Chem.MolFromSmiles(LARGE[name])
    counts = {
        "13C": sum(one.GetSymbol() == "C" for one in mol.GetAtoms()),
        "1H": sum(one.GetTotalNumHs() > 0 for one in mol.GetAtoms()),
        "numbers": mol.GetNumAtoms(),
    }
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        page.wait_for_function(
            "() => [...document.querySelectorAll('.plot')]"
            ".every(plot => plot.firstChild.clientWidth === plot.clientWidth)"
        )
        for layer, count in counts.items():
            page.locator(f"[data-show-layer='{layer}']").dispatch_event("click")
            assert page.locator(".picture text:visible").count() == count
            assert page.evaluate(LAYOUT_FAULTS) == []
    axis = page.locator(".spectrum svg").nth(1).get_attribute("aria-label")
    high, low = map(float, re.findall(r"-?\d+\.\d", axis))
    assert -0.5 < low < high < 9


@sqlite_only
def test_dropped_files_are_read_and_a_raw_spectrum_survives_its_address(page, browser, tmp_path):
    def drop(name, data):
        transfer = page.evaluate_handle(
            """([name, bytes]) => {
              const transfer = new DataTransfer();
              transfer.items.add(new File([new Uint8Array(bytes)], name));
              return transfer;
            }""",
            [name, list(data)],
        )
        page.dispatch_event("main", "drop", {"dataTransfer": transfer})

    page.goto("/")
    drop("ester.mol", Chem.MolToMolBlock(Chem.MolFromSmiles(ESTER)).encode())
    settled(page, "Predicted spectra")
    shifts = {166.4: 1, 163.2: 1, 131.5: 2, 122.9: 1, 113.5: 2, 60.6: 1, 55.4: 1, 14.4: 1}
    Experiment(shifts).bruker(tmp_path / "sample/10")
    page.set_input_files(
        "#chooser", shutil.make_archive(tmp_path / "raw", "zip", tmp_path / "sample")
    )
    settled(page, "Fits")
    page.reload()
    expect(result(page).locator(".curve")).to_be_visible()
    expect(page.locator(".attached:visible")).to_contain_text("raw.zip")
    with browser.new_context(reduced_motion="reduce") as colleague:
        (theirs := colleague.new_page()).goto(page.url)
        settled(theirs, "Fits")
        expect(theirs.locator(".attached:visible")).to_contain_text("lacks the file")

    page.goto("/#search?")
    drop("peaks.csv", b"ppm;height\n58,3;10\n18,4;12\n")
    settled(page, "1. ethanol")
    drop("paper.csv", f'id,smiles,13C NMR\n3a,{ESTER},"{PEAKS}"\n3b,CCCC,"{PEAKS}"\n'.encode())
    settled(page, "does not fit: 1, fits: 1")
    drop("broken.zip", b"PK")
    expect(page.locator("#error")).to_contain_text("use broken.zip")


@sqlite_only
def test_the_editor_draws_and_keeps_stereochemistry(page):
    if not editor.is_installed():
        page.goto("/#predict")
        button(page, "Draw").click()
        expect(page.locator("#editor")).to_contain_text("shiftdb install-editor")
        missing("the structure editor is not installed")
    page.goto("/")
    box = page.locator("#start-text")
    button(page, "Draw").click()
    page.locator("#editor canvas").last.click()
    button(page, "Use this structure").click()
    expect(box).to_have_value("CC")
    box.fill(LARGE["taxol"])
    with page.expect_response("**/view/molfile") as response:
        button(page, "Draw").click()
    response.value.finished()
    expect(page.locator("#editor")).not_to_have_attribute("aria-busy", "true")
    button(page, "Use this structure").click()
    assert box.input_value() != LARGE["taxol"]
    assert Chem.CanonSmiles(box.input_value()) == Chem.CanonSmiles(LARGE["taxol"])


@sqlite_only
def test_axe_finds_no_serious_fault_and_each_page_fits_a_phone(page, axe):
    def check():
        page.evaluate(f"() => {{ if (!window.axe) {{ {axe} }} }}")
        found = page.evaluate("axe.run({resultTypes: ['violations']}).then(all => all.violations)")
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == [], page.url
        assert page.evaluate(LAYOUT_FAULTS) == [], page.url

    page.set_viewport_size(PHONE)
    page.goto("/")
    button(page, "Sign in").click()
    check()
    sign_in(page)
    check()
    visit(page, "predict", "HSQC", structure="CCO")
    atom(page, 1).click()
    expect(page.locator("#evidence .thumbnail svg")).to_have_count(3)
    check()
    submission = {"structure": "CCCO", "peaks": "64.3, 25.9, 10.2", "source": "a", "source_id": "b"}
    for view, text, fields in (
        ("verify", "Does not fit", {"structure": "CCO\nCCCl", "peaks": "58.3, 18.4"}),
        ("search", "ethanol", {"peaks": "58.3, 18.4"}),
        ("findings", "Before", {}),
        ("submit", "Preview", submission),
        ("compound", "History", {"id": 1, "peaks": "58.3, 18.4"}),
    ):
        visit(page, view, text, **fields)
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        check()
    page.goto("/docs")
    route = page.locator("details", has_text="POST /neighbours")
    route.locator("summary").click()
    route.get_by_role("button", name="Send").click()
    expect(route.locator("pre")).to_contain_text('"name": "ethyl benzoate"')
    check()


@sqlite_only
def test_a_token_is_asked_for_told_from_a_wrong_one_and_remembered(browser, client):
    with (
        serving(client.url, SHIFTDB_TOKEN=TOKEN) as locked,
        browser.new_context(reduced_motion="reduce") as context,
    ):
        page = context.new_page()
        page.goto(f"{locked.base_url}/{address('search', name=SECRET_NAME)}")
        field = page.get_by_label("This service's token")
        field.fill("wrong")
        field.press("Enter")
        expect(page.locator("#account")).to_contain_text("not this service's token")
        field.fill(TOKEN)
        field.press("Enter")
        settled(page, f"1. {SECRET_NAME}")
        page.reload()
        settled(page, f"1. {SECRET_NAME}")
        assert TOKEN not in str(context.storage_state())
        button(page, "Sign out").click()
        expect(field).to_be_visible()


@pytest.fixture(scope="module")
def fox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox") or missing("no Firefox")
    with firefox(program, tmp_path_factory.mktemp("firefox")) as started:
        started.resize(**PHONE)
        yield started


def test_each_page_works_in_firefox(fox, client, kind):
    def visit(view, expected, **fields):
        fox.goto(f"{client.base_url}/{address(view, **fields)}")
        fox.text(".result", expected)
        assert fox.evaluate(LAYOUT_FAULTS) == []

    fox.goto(str(client.base_url))
    fox.type("#start-text", "ethanol\n58.3, 18.4")
    fox.click("[data-view=start] .controls button")
    fox.text(".verdict", "Fits")
    fox.click("circle[data-atom='1']")
    fox.text("#evidence", "Observed 58.3")
    fox.click("#evidence a")
    fox.text(".result", "yours below")
    visit("search", "1. vanillin", similar="vanillin")
    visit("predict", "HSQC", structure=LARGE["taxol"] if kind == "sqlite" else ESTER)
    fox.click(".spectrum [data-key] text")
    fox.text("#evidence", "90% interval")

    fox.evaluate("void (window.fetch = () => new Promise((_, fail) => window.fail = fail))")
    fox.goto(f"{client.base_url}/{address('predict', structure='CC')}")
    fox.text("#progress", "Predicting")
    fox.evaluate("fail(new TypeError())")
    fox.text("#error", "cannot be reached")
    fox.text(".stale", "earlier question")

    fox.goto(f"{client.base_url}/docs")
    fox.text("main", "/curate/submit")
    fox.goto(str(client.base_url))
    fox.click("#sign-in")
    fox.type("#account [name=name]", CURATOR)
    fox.type("#account [name=password]", f"{PASSWORD}\n")
    fox.text("#sign-out")
    visit("findings", "finding")
    visit(
        "submit", "Preview", structure="CCCO", peaks="64.3, 25.9, 10.2", source="a", source_id="b"
    )
    fox.goto(f"{client.base_url}/#history")
    fox.text("h1", "Recent changes")
    assert fox.errors == []
