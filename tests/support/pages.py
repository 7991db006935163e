"""Reads and works rvprof's pages as a user would."""

import re

from support import firmware
from support.programs import run

FLAME_ROW = 20
HOSTILE_NAMES = [
    "</script><script>window.attacked=1</script>",
    "<!--<script>",
    "<img src=x onerror=\"window.attacked='1'\">",
    "a;b&amp;]]>",
    "__proto__",
    "back\\u003cslash\\<",
    "größe€",
]


def hostile_profile(programs, folder, *arguments):
    """Profiles the corpus's calls.c with HOSTILE_NAMES in place of some of its functions' names."""
    case, elf = "calls-rv32-O2", folder / "<b>&'.elf"
    plain = ["fib", "is_even", "is_odd", "count_down", "dispatch", "compare", "scale"]
    renames = [f"--redefine-sym={old}={new}" for old, new in zip(plain, HOSTILE_NAMES, strict=True)]
    run(firmware.TOOLCHAIN + "objcopy", "-g", *renames, firmware.corpus_elf(case), elf)
    return programs.profile(folder / "hostile", elf, *arguments, input=firmware.corpus_log(case))


def number(text):
    """The first number in a text, such as -1234 in "−1,234 (5.0%)"."""
    found = re.search(r"−?\d[\d,]*(\.\d+)?", text)[0].replace(",", "").replace("−", "-")
    return float(found) if "." in found else int(found)


class Page:
    """Playwright's page, with the parts that both of rvprof's pages have."""

    def __init__(self, page):
        self.page = page
        self.flame = page.locator("#flame")

    def __getattr__(self, name):
        return getattr(self.page, name)

    def facts(self, selector):
        """The terms and values of a description list."""
        pairs = "terms => terms.map(term => [term.innerText, term.nextSibling.innerText])"
        return dict(self.locator(f"{selector} dt").evaluate_all(pairs))

    def rows(self, label):
        """The rows that a table shows, each a dict by column."""
        cells = "table => [...table.rows].map(row => [...row.cells].map(cell => cell.innerText))"
        titles, *rows = self.get_by_role("table", name=label, exact=True).evaluate(cells)
        return [dict(zip(titles, row, strict=True)) for row in rows if len(row) > 1]

    def button(self, name, within="body"):
        return self.locator(within).get_by_role("button", name=name, exact=True).first

    def choose(self, label, option):
        self.get_by_role("combobox", name=label).select_option(label=option)

    def search(self, text):
        """Searches the flame graph, and returns what it says that it matched."""
        self.flame.get_by_role("searchbox").fill(text)
        return self.flame.locator(".matched").inner_text()

    def place(self, across, depth):
        """The point in the flame graph at a fraction of its width."""
        width = self.flame.locator("canvas").bounding_box()["width"]
        return {"x": across * width, "y": (depth + 0.5) * FLAME_ROW}

    def click_frame(self, across, depth):
        self.flame.locator("canvas").click(position=self.place(across, depth))
        return self.selected()

    def press(self, *keys):
        """Presses keys in the flame graph."""
        for key in keys:
            self.flame.locator(".flame").press(key)
        return self.selected()

    def selected(self):
        name = self.flame.locator(".selection strong").inner_text()
        return name, self.facts("#flame .selection")

    def pixel(self, across, depth):
        """The red, green, blue and alpha of a frame, above its label."""
        read = "(canvas, {x, y}) => [...canvas.getContext('2d').getImageData(x, y - 7, 1, 1).data]"
        return self.flame.locator("canvas").evaluate(read, self.place(across, depth))
