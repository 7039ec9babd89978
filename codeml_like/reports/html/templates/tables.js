// Sorting, searching and paging. Only one page of rows is ever in the document, so that tens of
// thousands stay quick. Users' text enters it as text nodes alone.
"use strict";

const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Empty cells come last in both directions.
function sorted(rows, column, isNumber, sign) {
  const read = isNumber ? parseFloat : String;
  const compare = isNumber ? (a, b) => a - b : collator.compare;
  const keyed = rows.map((row) => [read(row[0][column]), row]);
  const isEmpty = ([key]) => key === "" || Number.isNaN(key);
  return keyed
    .filter((pair) => !isEmpty(pair))
    .sort(([a], [b]) => sign * compare(a, b))
    .concat(keyed.filter(isEmpty))
    .map(([, row]) => row);
}

function enliven(box) {
  const headings = [...box.querySelectorAll("th")];
  const size = Number(box.dataset.rowsAtOnce);
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
  const [back, next] = ["Previous", "Next"].map((word) => element("button", {}, word));
  const place = element("span", { role: "status" });
  let rows = JSON.parse(box.querySelector("script").textContent);
  let matching = rows;
  let first = 0;

  function line([cells, tone, link]) {
    const contents = link ? [element("a", { href: link }, cells[0]), ...cells.slice(1)] : cells;
    const cell = (content, i) => element("td", { className: headings[i].className }, content);
    return element("tr", { className: tone }, ...contents.map(cell));
  }

  function show(start) {
    first = start;
    const last = Math.min(first + size, matching.length);
    box.querySelector("tbody").replaceChildren(...matching.slice(first, last).map(line));
    const [from, to, all] = [first + 1, last, matching.length].map((n) => n.toLocaleString("en"));
    place.textContent = last ? `${from} to ${to} of ${all}` : "No row matches";
    back.disabled = first === 0;
    next.disabled = last === matching.length;
  }

  function filter() {
    const words = search.value.toLowerCase();
    const matches = ([cells]) => cells.join("\n").toLowerCase().includes(words);
    matching = words ? rows.filter(matches) : rows;
    show(0);
  }

  function sortBy(heading, column) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    rows = sorted(rows, column, heading.className === "number", sign);
    filter();
  }

  if (rows.length > 2) {
    headings.forEach((heading, column) => {
      const onclick = () => sortBy(heading, column);
      heading.replaceChildren(element("button", { onclick }, heading.textContent));
    });
  }
  if (rows.length > size) {
    search.oninput = filter;
    back.onclick = () => show(first - size);
    next.onclick = () => show(first + size);
    box.querySelector("h3").after(element("div", { className: "tools" }, search, place, back, next));
  }
  show(0);
}

document.querySelectorAll(".table").forEach(enliven);
