// SPDX-License-Identifier: GPL-2.0-only
// Entry point of the replay page: connects the player to the views of one election trace. It has no
// algorithm-specific code.
"use strict";

function startReplay() {
	const timeline = buildTimeline(readPageData()), { header, truncation } = timeline;

	drawHeading(header.alg, header.summary, [
		...header.ring ? [`ring ${header.ring}`] : [],
		formatCount(header.ids.length, "node"), `seed ${header.seed}`,
		header.source === "kernel" ? "recorded in the kernel" : "simulated",
	]);
	if (truncation)
		addHtml(document.body, "p", { id: "truncation" }, "This trace is too long: the page has only " +
			`the first ${formatNumber(truncation.shown_steps)} of its ` +
			`${formatNumber(truncation.total_steps)} events.`);

	const main = addHtml(document.body, "main", { class: "replay" });
	const left = addHtml(main, "section"), right = addHtml(main, "section");
	const toolbar = addHtml(right, "div", { class: "toolbar" });
	const selection = addHtml(toolbar, "p", { id: "selection", "aria-live": "polite" });
	/** @type {DiagramView} */
	const diagram = new DiagramView(right, timeline, tick => player.seek(tick), selectStep);
	const ring = new RingView(left, timeline, selectStep);
	const views = [ring, diagram, new CountersView(right, timeline),
		new CaptionView(document.body, timeline)];

	addZoomControls(toolbar, diagram);
	drawLegend(document.body, timeline);

	const player = new Player(timeline.ticks.length, time => views.forEach(view => view.render(time)));
	let shownSize = "";
	const handleResize = () => {
		const size = `${diagram.container.offsetWidth}x${diagram.container.offsetHeight}`;

		if (size === shownSize)
			return;
		shownSize = size;
		diagram.updateLayout();
		player.redraw();
	};

	/** @param {number} node its index, or -1 to clear the selection @param {number} tick */
	function selectStep(node, tick) {
		const past = node < 0 ? null : findCausalPast(timeline, node, tick);

		selection.textContent = past ? describeCausalPast(timeline, past) :
			"Click a node, or an event on its line, to highlight its causal past.";
		selection.classList.toggle("selected", !!past);
		diagram.highlightPast(past);
		ring.highlightPast(past);
	}

	// The URL fragment selects the initial tick and optionally a node, as in FILE#12 and FILE#12,5.
	const [tick, id] = location.hash.slice(1).split(",").map(text => Number.parseInt(text));

	player.seek(tick || 0);
	handleResize();
	selectStep(header.ids.indexOf(id), player.position);
	addKeyAction("Escape", () => selectStep(-1, 0));
	new ResizeObserver(handleResize).observe(diagram.container, { box: "border-box" });
}

startReplay();
