// SPDX-License-Identifier: GPL-2.0-only
// Entry point of the plot page of `ringnl sim --html`: measured and theoretical costs of each
// algorithm.
"use strict";

/**
 * Row: a row of `sim --json`, or a point of a theory curve. Phases: a histogram of phase counts.
 * @typedef {{alg: string, nodes: number, order: string} & Record<string, any>} Row
 * @typedef {{alg: string, nodes: number, runs: number[], chances: number[]}} Phases
 *
 * `key` is the prefix of its keys in a row, and `label` its unit.
 * @typedef {{key: string, title: string, label: string}} Measure
 */

/** @type {((radius: number) => string)[]} */
const plotMarkers = [
	buildCircle, r => buildPolygon(4, [1.25 * r], 0.5), r => buildPolygon(3, [1.4 * r]),
	r => buildPolygon(4, [1.35 * r]),
	r => buildPolygon(3, [1.4 * r], 0.5), r => buildPolygon(10, [1.6 * r, 0.7 * r]),
	r => buildPolygon(8, [1.5 * r, 0.6 * r]),
];
const PLOT_COLOURS = 6;

/** @param {Element} parent @param {number} index @param {Point} position @param {string} tooltip */
function drawMarker(parent, index, { x, y }, tooltip) {
	const d = plotMarkers[index % plotMarkers.length](5.5);

	addSvg(addSvg(parent, "path", { class: "marker", d, transform: `translate(${x} ${y})` }),
		"title", {}, tooltip);
}

/**
 * Returns the ends of an error bar: the mean of `row`, minus and plus one standard deviation. They
 * stay within the measured range, because a skewed measure could otherwise extend below 0.
 * @param {Row} row @param {string} metric
 */
function getErrorRange(row, metric) {
	const mean = row[`${metric}_mean`], stddev = row[`${metric}_spread`] ?? 0;

	return [Math.max(row[`${metric}_best`], mean - stddev), Math.min(row[`${metric}_worst`], mean + stddev)];
}

/**
 * Draws nothing if `low` equals `high`.
 * @param {Element} parent @param {Point} low @param {Point} high
 */
function drawErrorBar(parent, low, high) {
	const heading = getHeading(low, high);
	const caps = [low, high].map(end =>
		buildPolyline([movePoint(end, heading, 0, -7), movePoint(end, heading, 0, 7)]));

	if (getDistance(low, high))
		addSvg(parent, "path", { class: "error-bar", d: buildPolyline([low, high]) + caps.join("") });
}

/** @param {Row} row @param {string} metric */
function formatMeasurement(row, metric) {
	const stddev = row[`${metric}_spread`];

	return formatNumber(row[`${metric}_mean`]) + (stddev ? ` ± ${formatNumber(stddev)}` : "");
}

/**
 * Moves `labels` vertically until none overlaps another or lies below `bottom`. Keeps their order.
 * @param {{y: number}[]} labels @param {number} bottom
 */
function separateLabels(labels, bottom) {
	labels.sort((a, b) => a.y - b.y);
	labels.forEach((label, i) => label.y = Math.max(label.y, (labels[i - 1]?.y ?? -Infinity) + 21));
	for (let i = labels.length; i--;)
		labels[i].y = Math.min(labels[i].y, (labels[i + 1]?.y ?? bottom + 21) - 21);
}

/**
 * @param {Element} parent @param {Measure} measure
 * @param {Row[]} rows @param {Row[]} curves @param {boolean} perNode
 */
function drawGrowth(parent, { key: metric, title, label }, rows, curves, perNode) {
	const algs = [...new Set(rows.map(row => row.alg))];
	const measured = rows.filter(row => row[`${metric}_mean`] !== null);
	const theory = [...measured, ...curves].filter(row => row[`${metric}_theory_kind`])
		.sort((a, b) => a.nodes - b.nodes);
	/** @param {Row} row */
	const getRange = row => getErrorRange(row, metric).map(value => value / (perNode ? row.nodes : 1));
	/** @param {Row} row @param {string} field */
	const getValue = (row, field) => row[`${metric}_${field}`] / (perNode ? row.nodes : 1);
	const values = [...measured.flatMap(getRange),
		...theory.map(row => getValue(row, "theory"))];
	const sizes = [...new Set(rows.map(row => row.nodes))].sort((a, b) => a - b);

	if (!measured.length)
		return;
	const chart = new Chart(parent, perNode ? `${title} per node` : title, "nodes",
		{ ...createLogScale(sizes), ticks: sizes },
		perNode ? createLinearScale(Math.max(...values)) : createLogScale(values), { right: 180 });
	const labels = algs.flatMap((alg, index) => {
		const algRows = measured.filter(row => row.alg === alg).sort((a, b) => a.nodes - b.nodes);
		const group = addSvg(chart.view, "g",
			{ class: `series s${index % PLOT_COLOURS}`, "data-alg": alg });
		/** @param {Row} row @param {string} field */
		const getPoint = (row, field) => chart.getPoint(row.nodes, getValue(row, field));

		for (const isBound of [false, true]) {
			const line = theory.filter(row => row.alg === alg &&
				isBound === row[`${metric}_theory_kind`].endsWith("bound"));

			if (line.length)
				addSvg(group, "path", {
					class: isBound ? "theory bound" : "theory",
					d: buildPolyline(line.map(row => getPoint(row, "theory"))),
				});
		}
		for (const row of algRows) {
			const [low, high] = getRange(row).map(value => chart.getPoint(row.nodes, value));

			drawErrorBar(group, low, high);
			drawMarker(group, index, getPoint(row, "mean"),
				`${alg}, ${formatCount(row.nodes, "node")}: ${formatMeasurement(row, metric)} ${label}`);
		}
		return algRows.slice(-1).map(row =>
			({ alg, group, end: getPoint(row, "mean"), y: getPoint(row, "mean").y }));
	});

	separateLabels(labels, chart.plotArea.bottom);
	for (const { alg, group, end, y } of labels) {
		const x = chart.plotArea.right + 22;

		addSvg(group, "path",
			{ class: "pointer", d: buildPolyline([{ x: end.x + 9, y: end.y }, { x: x - 4, y }]) });
		addSvg(group, "text", { x, y }, alg);
	}
}

/**
 * Replaces drawGrowth() when all `rows` have the same node count.
 * @param {Element} parent @param {Measure} measure @param {Row[]} rows
 */
function drawBars(parent, { key: metric, title, label }, rows) {
	const measured = rows.filter(row => row[`${metric}_mean`] !== null);
	const max = Math.max(...measured.flatMap(row => [getErrorRange(row, metric)[1], row[`${metric}_theory`]]));

	if (!measured.length)
		return;
	const chart = new Chart(parent, `${title} on ${formatCount(rows[0].nodes, "node")}`, label,
		createLinearScale(max),
		{ normalize: i => 1 - (i + 0.5) / measured.length, ticks: [] },
		{ left: 150, right: 40, height: 70 + 34 * measured.length });

	measured.forEach((row, i) => {
		const group = addSvg(chart.view, "g", { class: "series s0", "data-alg": row.alg });
		const { x, y } = chart.getPoint(row[`${metric}_mean`], i), { left } = chart.plotArea;
		const [low, high] = getErrorRange(row, metric).map(value => chart.getPoint(value, i));
		const kind = row[`${metric}_theory_kind`];

		addSvg(chart.view, "text", { class: "name end", x: left - 10, y }, row.alg);
		addSvg(addSvg(group, "rect", { class: "bar", x: left, y: y - 10, width: x - left, height: 20 }),
			"title", {}, formatMeasurement(row, metric));
		drawErrorBar(group, low, high);
		if (kind)
			addSvg(group, "path", {
				class: `theory ${kind}`,
				d: `M${chart.getPoint(row[`${metric}_theory`], i).x} ${y - 15}v30`,
			});
	});
}

/** @param {Element} parent @param {Phases} phases */
function drawPhases(parent, { alg, nodes, runs, chances }) {
	const total = runs.reduce((sum, count) => sum + count);
	const chart = new Chart(parent, `Phases of ${alg} on ${formatCount(nodes, "node")}, in % of runs`,
		"phases",
		{ normalize: phase => (phase - 0.5) / runs.length, ticks: runs.map((_, i) => i + 1) },
		createLinearScale(100 * Math.max(...chances, ...runs.map(count => count / total))),
		{ height: 300 });
	const group = addSvg(chart.view, "g", { class: "series s0 phases" });
	const width = 0.7 * (chart.plotArea.right - chart.plotArea.left) / runs.length;

	runs.forEach((count, i) => {
		const { x, y } = chart.getPoint(i + 1, 100 * count / total);

		addSvg(addSvg(group, "rect", { class: "bar", x: x - width / 2, y, width,
			height: chart.plotArea.bottom - y }),
			"title", {}, formatCount(count, "run"));
		addSvg(group, "path", {
			class: "theory", d: `M${x - 0.6 * width} ${chart.getPoint(i + 1, 100 * chances[i]).y}h${1.2 * width}`,
		});
	});
}

function startPlots() {
	/** @type {{runs: number, seed: number, rows: Row[], curves: Row[], phases: Phases[],
	 *	measures: Measure[]}} */
	const { runs, seed, rows, curves, phases, measures } = Object.assign({}, ...readPageData());
	const hasSizes = rows.some(row => row.nodes !== rows[0].nodes);

	drawHeading("Measured against the theory", "",
		[`${formatCount(runs, "run")} of each`, `ids in ${rows[0].order} order`, `from seed ${seed}`]);

	const legend = addHtml(document.body, "p", { class: "key" },
		"Markers and bars are means, with error bars of one standard deviation. " +
		"Solid lines are predictions, dashed lines bounds.");
	const label = addHtml(legend, "label", hasSizes ? {} : { hidden: "" });
	const perNode = addHtml(label, "input", { id: "per-node", type: "checkbox" });
	const main = addHtml(document.body, "main", { class: "plots" });

	function redraw() {
		main.textContent = "";
		for (const measure of measures) {
			if (hasSizes)
				drawGrowth(main, measure, rows, curves, perNode.checked);
			else
				drawBars(main, measure, rows);
		}
		phases.forEach(histogram => drawPhases(main, histogram));
	}

	label.append(" Divide by the number of nodes");
	perNode.onchange = redraw;
	redraw();
}

startPlots();
