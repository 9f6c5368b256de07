// SPDX-License-Identifier: GPL-2.0-only
// Positions the nodes of a graph so that distances on the page match distances in hops. It minimizes
// the stress by stochastic gradient descent, after Zheng, Pawar and Goodman. The seed is constant.
"use strict";

const LAYOUT_START_COUNT = 8;
const LAYOUT_ITERATION_COUNT = 30;
const LAYOUT_MAX_STRETCH = 2; // of the shorter axis, to fill the view

/** @typedef {{a: number, b: number, hops: number}} NodePair */

/**
 * Returns every pair of node indexes. Unconnected nodes are one hop further apart than any others.
 * @param {number} nodeCount @param {number[][]} edges @returns {NodePair[]}
 */
function measureHops(nodeCount, edges) {
	/** @type {number[][]} */
	const neighbours = Array.from({ length: nodeCount }, () => []);

	for (const [a, b] of edges) {
		neighbours[a].push(b);
		neighbours[b].push(a);
	}
	const hopsByNode = neighbours.map((_, source) => {
		const hops = new Map([[source, 0]]);

		for (const [node, count] of hops) // also visits the entries that it adds
			for (const neighbour of neighbours[node].filter(other => !hops.has(other)))
				hops.set(neighbour, count + 1);
		return hops;
	});
	const diameter = Math.max(...hopsByNode.map(hops => Math.max(...hops.values())));

	return hopsByNode.flatMap((hops, a) =>
		Array.from({ length: a }, (_, b) => ({ a, b, hops: hops.get(b) ?? diameter + 1 })));
}

/** @param {number} nodeCount @param {NodePair[]} pairs @param {() => number} getRandom */
function minimizeStress(nodeCount, pairs, getRandom) {
	const points = Array.from({ length: nodeCount }, () => ({ x: getRandom(), y: getRandom() }));
	const maxRate = pairs.reduce((max, { hops }) => Math.max(max, hops), 1) ** 2, minRate = 0.02;

	for (let iteration = 0; iteration < LAYOUT_ITERATION_COUNT; iteration++) {
		const rate = maxRate * (minRate / maxRate) ** (iteration / (LAYOUT_ITERATION_COUNT - 1));

		for (let i = 0; i < pairs.length; i++) {
			const j = i + Math.floor(getRandom() * (pairs.length - i)), pair = pairs[j];
			const a = points[pair.a], b = points[pair.b], distance = getDistance(a, b) || 1;
			const fraction = Math.min(1, rate / pair.hops ** 2) * (distance - pair.hops) / (2 * distance);
			const dx = fraction * (b.x - a.x), dy = fraction * (b.y - a.y);

			pairs[j] = pairs[i];
			pairs[i] = pair;
			a.x += dx;
			a.y += dy;
			b.x -= dx;
			b.y -= dy;
		}
	}
	return {
		points,
		stress: pairs.reduce((sum, { a, b, hops }) =>
			sum + (getDistance(points[a], points[b]) / hops - 1) ** 2, 0),
	};
}

/**
 * Rotates `points` so that the edges are as nearly horizontal and vertical as possible.
 * @param {Point[]} points @param {number[][]} edges
 */
function alignEdges(points, edges) {
	const angles = edges.map(([a, b]) => 4 * getHeading(points[a], points[b]));
	const angle = Math.atan2(angles.reduce((sum, value) => sum + Math.sin(value), 0),
		angles.reduce((sum, value) => sum + Math.cos(value), 0)) / 4;

	return points.map(({ x, y }) => ({
		x: x * Math.cos(angle) + y * Math.sin(angle), y: y * Math.cos(angle) - x * Math.sin(angle),
	}));
}

/**
 * Returns a position for each node, within `radius` of the origin on both axes.
 * @param {number} nodeCount @param {number[][]} edges pairs of node indexes @param {number} radius
 * @returns {Point[]}
 */
function layOutGraph(nodeCount, edges, radius) {
	let rngState = 1;
	const getRandom = () => (rngState = rngState * 48271 % 2147483647) / 2147483647;
	const pairs = measureHops(nodeCount, edges);
	const [best] = Array.from({ length: LAYOUT_START_COUNT },
		() => minimizeStress(nodeCount, pairs, getRandom)).sort((a, b) => a.stress - b.stress);
	const points = alignEdges(best.points, edges);
	const bounds = getBounds(points.map(point => ({ ...point, width: 0, height: 0 })));
	const xScale = 2 * radius / Math.max(bounds.width, bounds.height / LAYOUT_MAX_STRETCH);
	const yScale = 2 * radius / Math.max(bounds.height, bounds.width / LAYOUT_MAX_STRETCH);

	return points.map(({ x, y }) => ({ x: xScale * (x - bounds.x), y: yScale * (y - bounds.y) }));
}
