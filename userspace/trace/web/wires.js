// SPDX-License-Identifier: GPL-2.0-only
// The messages of the space-time diagram. A wire is the arrow of one transmission.
"use strict";

const WIRE_LABEL_HEIGHT = 13; // in pixels
const WIRE_LABEL_CHARACTER_WIDTH = 7.3;
const WIRE_LABEL_MAX_COVERED_WIRES = 3; // including its own
const WIRE_LANE_WIDTH = 9;

/**
 * A quadratic Bézier curve. `middle` is its point at half of the way.
 * @typedef {{transmission: Transmission, start: Point, middle: Point, end: Point}} Wire
 */

/**
 * Bends wires with equal endpoints apart, and those from a node to itself off its lifeline.
 * @param {Transmission[]} transmissions @param {number} nodeCount
 * @param {(tick: number, row: number) => Point} getPoint @returns {Wire[]}
 */
function routeWires(transmissions, nodeCount, getPoint) {
	const origin = getPoint(0, 0), unit = getPoint(1, 1);
	const maxBend = 0.3 * Math.min(unit.x - origin.x, unit.y - origin.y);

	return [...groupBy(transmissions, getRouteKey).values()].flatMap(group => {
		const { from, to, sendTick, arrivalTick, delivery, step: { clockwise } } = group[0];
		const start = getPoint(sendTick, clockwise === false && !from ? nodeCount : from);
		const arrival = getPoint(arrivalTick, clockwise && !to ? nodeCount : to);
		const end = delivery === "lost" || delivery === "pending" ?
			interpolatePoint(start, arrival, 0.5) : arrival;
		const laneWidth = Math.min(WIRE_LANE_WIDTH, 2 * maxBend / group.length);

		return group.map((transmission, lane) => ({
			transmission, start, end,
			middle: movePoint(interpolatePoint(start, end, 0.5), getHeading(start, end), 0,
				laneWidth * (start.y === end.y ? lane + 1.5 : lane - (group.length - 1) / 2)),
		}));
	});
}

/**
 * Draws two SVG paths per type, because there can be thousands of wires.
 * @param {Element} parent @param {Wire[]} wires @param {Map<string, string>} styleByType
 * @param {number} headLength @param {number} gap between the arrowhead and the lifeline
 */
function drawWires(parent, wires, styleByType, headLength, gap) {
	for (const [type, group] of groupBy(wires, wire => wire.transmission.step.message.type)) {
		const element = addSvg(parent, "g", { class: "wire", style: styleByType.get(type) ?? "",
			"data-type": type, "stroke-width": Math.max(0.8, headLength / 6) });
		const paths = { line: "", head: "", missed: "", lost: "" };

		for (const { transmission: { delivery }, start, middle, end } of group) {
			const control = interpolatePoint(interpolatePoint(start, end, 0.5), middle, 2);
			const heading = getHeading(control, end), tip = movePoint(end, heading, -gap);

			// A browser strokes lines much faster than curves.
			paths.line += getDistance(control, middle) < 0.1 ? buildPolyline([start, tip]) :
				`M${formatPoint(start)}Q${formatPoint(control)} ${formatPoint(tip)}`;
			paths.head += buildArrowhead(tip, heading, headLength);
			if (delivery === "lost" || delivery === "missed")
				paths[delivery] += buildCross(end, 0.45 * headLength);
		}
		for (const [name, d] of Object.entries(paths).filter(([, d]) => d))
			addSvg(element, "path", { class: name, d });
	}
}

/**
 * Returns the keys of the grid cells that a line covers, at each of the distances `offsets` from it.
 * @param {Point} center @param {number} heading @param {number} length @param {number[]} offsets
 */
function getCoveredCells(center, heading, length, offsets) {
	const cellSize = WIRE_LABEL_HEIGHT / 2, cells = [];

	for (let forward = -length / 2; forward <= length / 2; forward += cellSize / 2) {
		for (const offset of offsets) {
			const { x, y } = movePoint(center, heading, forward, offset);

			cells.push(Math.floor(x / cellSize) * 4096 + Math.floor(y / cellSize));
		}
	}
	return cells;
}

/**
 * Maps each grid cell to the wires that cross it, ignoring their bends.
 * @param {Wire[]} wires
 */
function indexWires(wires) {
	return groupBy(wires.flatMap(wire => getCoveredCells(wire.middle, getHeading(wire.start, wire.end),
		getDistance(wire.start, wire.end), [0]).map(cell => ({ cell, wire }))), entry => entry.cell);
}

/**
 * Writes each message along its wire, or only its field values if that is too long. Omits a label
 * that would overlap another label, or cover too many wires.
 * @param {Element} parent @param {Wire[]} wires @param {Map<string, string>} styleByType
 */
function drawWireLabels(parent, wires, styleByType) {
	const occupiedCells = new Set(), entriesByCell = indexWires(wires);

	for (const { transmission: { step: { message } }, start, middle, end } of wires) {
		const heading = getHeading(start, end), length = getDistance(start, end);
		const candidates = [formatMessageLabel(message), formatFieldValues(message)].flatMap(text =>
			[0, -0.2, 0.2].map(shift => ({ text, shift, width: WIRE_LABEL_CHARACTER_WIDTH * text.length })));

		for (const { text, shift, width } of candidates) {
			const center = movePoint(middle, heading, shift * length, 0.65 * WIRE_LABEL_HEIGHT);
			const isShortEnough = text && width / 2 + 10 <= (0.5 - Math.abs(shift)) * length;
			const cells = isShortEnough ? getCoveredCells(center, heading, width, [-4, 0, 4]) : [];
			const coveredWires = new Set(cells.flatMap(cell => entriesByCell.get(cell) ?? [])
				.map(entry => entry.wire));

			if (!isShortEnough || coveredWires.size > WIRE_LABEL_MAX_COVERED_WIRES ||
				cells.some(cell => occupiedCells.has(cell)))
				continue;
			cells.forEach(cell => occupiedCells.add(cell));
			addSvg(parent, "text", {
				style: styleByType.get(message.type) ?? "",
				transform: `translate(${formatPoint(center)}) rotate(${heading * 180 / Math.PI})`,
			}, text);
			break;
		}
	}
}
