// SPDX-License-Identifier: GPL-2.0-only
// The causal past of a step: all steps of its attempt that happened before it, in Lamport's sense.
"use strict";

/**
 * `spans` has the first and last tick of each node index that has a step in the past.
 * @typedef {{node: number, tick: number, transmissions: Set<Transmission>,
 *	spans: Map<number, {first: number, last: number}>}} CausalPast
 */

/**
 * Returns the past of the last step of `node` at or before `tick`, or null if it has none.
 * @param {Timeline} timeline @param {number} node its index @param {number} tick
 * @returns {CausalPast | null}
 */
function findCausalPast({ header: { ids }, ticks, transmissionByReceipt }, node, tick) {
	const indexById = new Map(ids.map((id, index) => [id, index]));
	/** @type {CausalPast["spans"]} */
	const spans = new Map();
	/** @type {Set<Transmission>} */
	const transmissions = new Set();
	/** @type {Set<Step>} */
	const sends = new Set();
	let attempt = 0;

	// In reverse order, a node enters the past at its last send that a step of the past received.
	for (let tickIndex = tick; tickIndex >= 0; tickIndex--) {
		for (const step of [...ticks[tickIndex].steps].reverse()) {
			const index = indexById.get(step.node) ?? -1;
			const isSelected = !attempt && index === node && isNodeEvent(step);
			const transmission = transmissionByReceipt.get(step);

			if (isSelected)
				attempt = step.attempt ?? 0;
			if (step.attempt !== attempt || !(isSelected || spans.has(index) || sends.has(step)))
				continue;
			spans.set(index, { first: tickIndex, last: spans.get(index)?.last ?? tickIndex });
			if (transmission) {
				transmissions.add(transmission);
				sends.add(transmission.step);
			}
		}
	}
	return attempt ? { node, tick: spans.get(node)?.last ?? 0, transmissions, spans } : null;
}

/**
 * Returns false for a step that the network or the simulator performs.
 * @param {Step} step
 */
function isNodeEvent(step) {
	return step.attempt !== undefined && step.step !== "lose";
}

/** @param {Timeline} timeline @param {CausalPast} past */
function describeCausalPast({ header, ticks }, { node, tick, transmissions, spans }) {
	const { nodes, time_ns } = ticks[tick];

	return `Node ${header.ids[node]} at step ${tick} (${describeState(nodes[node], time_ns)}): ` +
		`its causal past has ${formatCount(transmissions.size, "message")} ` +
		`and ${formatCount(spans.size, "node")}.`;
}
