function sortBy(heading) {
  const table = heading.closest("table");
  const descending = heading.getAttribute("aria-sort") !== "descending";
  const key = (row) => row.cells[heading.cellIndex].dataset.value ?? row.cells[heading.cellIndex].textContent;
  const compare = (a, b) => (isNaN(a) || isNaN(b) ? a.localeCompare(b, undefined, { numeric: true }) : a - b);
  const blanksLast = (a, b) => !a - !b || compare(a, b) * (descending ? -1 : 1);
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => blanksLast(key(a), key(b))));
  all("th", table).forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

for (const heading of all(".vt-sortable thead th")) {
  heading.append(button("", () => sortBy(heading)));
  heading.lastChild.append(...[...heading.childNodes].slice(0, -1));
}

// Many browsers hide scroll bars, so a table that scrolls says it in words, and fades where it goes on.
for (const frame of all(".vt-scroll")) {
  const note = make("p", { className: "vt-quiet vt-scrolls", hidden: true });
  const whole = make("div", { className: "vt-table" });
  frame.replaceWith(whole);
  whole.append(frame, note);
  const update = () => {
    const wide = frame.scrollWidth > frame.clientWidth + 1;
    const tall = frame.scrollHeight > frame.clientHeight + 1;
    const ways = [wide && "more columns →", tall && `all ${all("tbody tr", frame).length} rows ↓`].filter(Boolean);
    note.textContent = `Scroll for ${ways.join(" and ")}`;
    note.hidden = !ways.length;
    if (ways.length) frame.tabIndex = 0;
    else frame.removeAttribute("tabindex");
    frame.classList.toggle("vt-goes-on", frame.scrollLeft + frame.clientWidth < frame.scrollWidth - 1);
  };
  frame.addEventListener("scroll", update);
  new ResizeObserver(update).observe(frame);
}

// A row of the heat map leads to its curve.
for (const heading of all(".vt-heat th[data-degradation]")) {
  const charts = all(".vt-curves .vt-chart", heading.closest(".vt-result"));
  const chart = charts.find(({ dataset }) => dataset.degradation === heading.dataset.degradation);
  if (chart) heading.replaceChildren(button(heading.textContent, () => reveal(chart)));
}
