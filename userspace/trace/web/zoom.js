// SPDX-License-Identifier: GPL-2.0-only
// The zoom controls of the space-time diagram: buttons, keys, and the wheel with Ctrl or a pinch.
"use strict";

const ZOOM_FACTOR = 1.6;

/** @param {Element} parent @param {DiagramView} diagram */
function addZoomControls(parent, diagram) {
	const controls = [
		{ id: "zoom-out", text: "−", key: "o", title: "Zoom out", factor: 1 / ZOOM_FACTOR },
		{ id: "zoom-in", text: "+", key: "i", title: "Zoom in", factor: ZOOM_FACTOR },
		{ id: "zoom-fit", text: "Fit", key: "f", title: "Show the whole diagram", factor: 0 },
	];

	for (const { id, text, key, title, factor } of controls) {
		addHtml(parent, "button", { id, title: `${title}: ${key}`, "aria-label": title }, text).onclick =
			() => diagram.zoomBy(factor);
		addKeyAction(key, () => diagram.zoomBy(factor));
	}
	diagram.container.addEventListener("wheel", event => {
		if (!event.ctrlKey)
			return;
		event.preventDefault();
		diagram.zoomBy(ZOOM_FACTOR ** Math.max(-1, Math.min(1, -event.deltaY / 50)),
			diagram.getPointerPosition(event));
	}, { passive: false });
}
