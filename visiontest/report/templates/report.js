// Everything here improves a page that is already complete without it.
(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];

  function sortBy(heading) {
    const table = heading.closest("table");
    const descending = heading.getAttribute("aria-sort") !== "descending";
    const key = (row) => row.cells[heading.cellIndex].dataset.value ?? row.cells[heading.cellIndex].textContent;
    const compare = (a, b) => (isNaN(a) || isNaN(b) ? a.localeCompare(b, undefined, { numeric: true }) : a - b);
    const rows = [...table.tBodies[0].rows].sort((a, b) => compare(key(a), key(b)) * (descending ? -1 : 1));
    table.tBodies[0].append(...rows);
    all("th", table).forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  }
  for (const heading of all(".vt-sortable thead th")) {
    heading.tabIndex = 0;
    heading.addEventListener("click", () => sortBy(heading));
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
  }
  for (const link of all('.vt a[href^="#vt-gate"]')) {
    link.addEventListener("click", () => (document.querySelector(link.hash).open = true));
  }

  // Vega-Lite's own legend binding picks a curve out; here a click hides it.
  function clickableLegend(spec) {
    if (!spec.signals?.some((signal) => signal.name === "hidden")) return spec;
    for (const legend of spec.legends ?? []) {
      legend.encode ??= {};
      for (const part of ["labels", "symbols"]) {
        const opacity = { signal: "indexof(hidden, datum.value) < 0 ? 1 : 0.3" };
        const update = { ...legend.encode[part]?.update, opacity, cursor: { value: "pointer" } };
        legend.encode[part] = { ...legend.encode[part], interactive: true, update };
      }
    }
    return spec;
  }

  function saveButton(view, format, title) {
    const button = Object.assign(document.createElement("button"), { textContent: `Save ${format.toUpperCase()}` });
    button.addEventListener("click", async () => {
      const href = await view.toImageURL(format, format === "png" ? 3 : 1);
      Object.assign(document.createElement("a"), { href, download: `${title}.${format}` }).click();
    });
    return button;
  }

  async function upgrade(figure) {
    const spec = JSON.parse(figure.querySelector("script").textContent);
    const still = figure.querySelector(".vt-drawing");
    const live = document.createElement("div");
    const width = Math.max(280, figure.clientWidth);
    const options = { renderer: "svg", actions: false, mode: "vega-lite", patch: clickableLegend };
    const { view } = await window.vtEmbed(live, { ...spec, width }, options);
    view.logLevel(1); // errors only: hiding a curve may leave a layer empty, of which Vega warns
    view.addEventListener("click", (event, item) => {
      if (!item?.mark?.role?.startsWith("legend-") || item.datum?.value === undefined) return;
      const hidden = view.signal("hidden");
      const name = item.datum.value;
      view.signal("hidden", hidden.includes(name) ? hidden.filter((other) => other !== name) : [...hidden, name]);
      view.runAsync();
    });
    const save = Object.assign(document.createElement("div"), { className: "vt-save" });
    save.append(...["png", "svg"].map((format) => saveButton(view, format, spec.title.text)));
    still.replaceChildren(live, save);
    figure.classList.add("vt-live");
  }

  if (!window.vtEmbed) return;
  all(".vt-hint").forEach((hint) => (hint.hidden = false));
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        watcher.unobserve(target);
        upgrade(target);
      }
    },
    { rootMargin: "400px" },
  );
  all(".vt-chart").forEach((figure) => watcher.observe(figure));
})();
