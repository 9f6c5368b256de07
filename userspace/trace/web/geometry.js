// SPDX-License-Identifier: GPL-2.0-only
// Points and boxes of the pages. An angle is in radians, clockwise from the positive x axis.
"use strict";

/** @typedef {Point & {width: number, height: number}} Box x and y are its centre */

/** @param {Point} a @param {Point} b */
function getDistance(a, b) {
	return Math.sqrt((b.x - a.x) ** 2 + (b.y - a.y) ** 2);
}

/** @param {Point} from @param {Point} to */
function getHeading(from, to) {
	return Math.atan2(to.y - from.y, to.x - from.x);
}

/** @param {Point} a @param {Point} b @param {number} fraction @returns {Point} */
function interpolatePoint(a, b, fraction) {
	return { x: a.x + fraction * (b.x - a.x), y: a.y + fraction * (b.y - a.y) };
}

/**
 * Moves `point` by `forward` along `heading`, and by `left` across it.
 * @param {Point} point @param {number} heading @param {number} forward @returns {Point}
 */
function movePoint({ x, y }, heading, forward, left = 0) {
	const cos = Math.cos(heading), sin = Math.sin(heading);

	return { x: x + forward * cos + left * sin, y: y + forward * sin - left * cos };
}

/** @param {Point} tip @param {number} heading @param {number} length */
function buildArrowhead(tip, heading, length) {
	return buildPolyline([tip, movePoint(tip, heading, -length, 0.38 * length),
		movePoint(tip, heading, -0.78 * length), movePoint(tip, heading, -length, -0.38 * length)]) + "Z";
}

/** @param {Box} a @param {Box} b */
function getOverlapArea(a, b) {
	return Math.max(0, Math.min((a.width + b.width) / 2 - Math.abs(a.x - b.x), a.width, b.width)) *
		Math.max(0, Math.min((a.height + b.height) / 2 - Math.abs(a.y - b.y), a.height, b.height));
}

/** @param {Box[]} boxes @returns {Box} */
function getBounds(boxes) {
	const left = Math.min(...boxes.map(box => box.x - box.width / 2));
	const right = Math.max(...boxes.map(box => box.x + box.width / 2));
	const top = Math.min(...boxes.map(box => box.y - box.height / 2));
	const bottom = Math.max(...boxes.map(box => box.y + box.height / 2));

	return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top };
}

/**
 * Returns a box in the direction `heading` from `point`, at a distance of about `gap`.
 * @param {Point} point @param {number} heading @param {number} gap @param {number} width
 * @param {number} height @returns {Box}
 */
function createBoxBeside(point, heading, gap, width, height) {
	const { x, y } = movePoint(point, heading, gap);
	/** @param {number} value */
	const clamp = value => Math.max(-1, Math.min(1, 1.5 * value));

	return {
		x: x + clamp(Math.cos(heading)) * width / 2, y: y + clamp(Math.sin(heading)) * height / 2,
		width, height,
	};
}
