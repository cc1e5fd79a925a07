// The large view: one item's pictures side by side, or one at a time in the same place.
const viewer = { rows: [], row: 0, picture: 0, flipped: false, zoom: 1 };
const viewerTitle = make("p", { id: "vt-viewer-title" });
const viewerNote = make("p", { className: "vt-quiet" });
const stage = make("div", { className: "vt-stage", tabIndex: 0 });
const VIEWER_ACTIONS = [
  ["Previous", "ArrowLeft", "←", () => step(-1)],
  ["Next", "ArrowRight", "→", () => step(1)],
  ["Flip", "f", "F", flip],
  ["Side by side", "s", "S", () => showRow({ flipped: false })],
  ["Zoom", "z", "Z", () => showRow({ zoom: viewer.zoom < 4 ? viewer.zoom * 2 : 1 })],
  ["Close", "Escape", "Esc", () => dialog.close()],
];
const viewerButtons = VIEWER_ACTIONS.map(([name, , shown, act]) => {
  const made = button(name, act);
  if (!isTouch) made.append(" ", make("kbd", {}, shown));
  return made;
});
const viewerBar = make("div", { className: "vt-viewer-bar" }, viewerTitle, make("div", {}, ...viewerButtons));
const dialog = make("dialog", { className: "vt-viewer" }, viewerBar, stage, viewerNote);
dialog.setAttribute("aria-labelledby", viewerTitle.id);
document.querySelector("main.vt").append(dialog);

function step(by) {
  showRow({ row: (viewer.row + by + viewer.rows.length) % viewer.rows.length });
}

function flip() {
  showRow({ picture: viewer.picture + viewer.flipped, flipped: true });
}

async function showRow(change) {
  Object.assign(viewer, change);
  const row = viewer.rows[viewer.row];
  const originals = all("figure", row);
  viewer.picture %= originals.length;
  const figures = originals.map((original, position) => {
    const [link, small] = [original.querySelector("a"), original.querySelector("img")];
    const image = make("img", { src: link.dataset.src ?? link.getAttribute("href") ?? small.src, alt: small.alt });
    const caption = original.querySelector("figcaption").cloneNode(true);
    const hidden = viewer.flipped && position !== viewer.picture;
    return make("figure", { className: original.className, hidden }, image, caption);
  });
  const asked = (viewer.latest = figures);
  await Promise.allSettled(figures.map((figure) => figure.firstChild.decode()));
  if (asked !== viewer.latest) return;
  viewerTitle.textContent = `${viewer.row + 1} of ${viewer.rows.length} · ${row.querySelector("p").textContent}`;
  const isLarge = originals.some((original) => "large" in original.dataset);
  viewerNote.textContent = isLarge ? "" : "These pictures may be shrunk and compressed. A failed gate's first items are not.";
  stage.replaceChildren(...figures);
  fitPictures();
}

// Enlarge by whole factors without smoothing, so that every pixel stays a square of one color.
function fitPictures() {
  const images = all("img", stage);
  const [width, height] = ["naturalWidth", "naturalHeight"].map((side) => Math.max(...images.map((image) => image[side])));
  const count = viewer.flipped ? 1 : images.length;
  const fit = (columns) =>
    Math.min((stage.offsetWidth / columns - 24) / width, (stage.offsetHeight / Math.ceil(count / columns) - 48) / height);
  const whole = (scale) => (scale >= 1 ? Math.floor(scale) : scale);
  // Fewer columns only where the pictures gain much by it.
  const better = (most, fewer) => (whole(fit(fewer)) > 1.5 * whole(fit(most)) ? fewer : most);
  const columns = Array.from({ length: count }, (_, index) => count - index).reduce(better);
  const scale = whole(Math.max(fit(columns), 0.1) * viewer.zoom);
  stage.style.gridTemplateColumns = `repeat(${columns}, max-content)`;
  for (const image of images) {
    // An output that was drawn small is shown as large as its input.
    const own = scale * Math.min(width / image.naturalWidth, height / image.naturalHeight);
    image.style.width = `${image.naturalWidth * own}px`;
    image.style.imageRendering = own >= 1 ? "pixelated" : "auto";
  }
}

dialog.addEventListener("keydown", (event) => {
  const action = VIEWER_ACTIONS.find(([, key]) => key.toLowerCase() === event.key.toLowerCase());
  const scrolls = viewer.zoom > 1 && event.target === stage && event.key.startsWith("Arrow");
  if (!action || scrolls || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action[3]();
});
stage.addEventListener("click", (event) => event.target.matches("img") && flip());
addEventListener("resize", () => dialog.open && stage.firstChild && fitPictures());

for (const link of all(".vt-pictures a")) {
  Object.assign(link, { tabIndex: 0, role: "button", title: "Open the large view" });
  const open = (event) => {
    event.preventDefault();
    const [row, figure] = [link.closest(".vt-evidence"), link.parentElement];
    const rows = all(".vt-evidence:has(img)", row.parentElement);
    stage.replaceChildren();
    dialog.showModal();
    viewerButtons[1].focus();
    showRow({ rows, row: rows.indexOf(row), picture: all("figure", row).indexOf(figure), flipped: false, zoom: 1 });
  };
  link.addEventListener("click", open);
  link.addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && open(event));
}
