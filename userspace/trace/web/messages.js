// SPDX-License-Identifier: GPL-2.0-only
// The text and style of messages and node states, which all views of the replay page share.
"use strict";

// Style 0 is for the announcement. The lengths are coprime, so no combination repeats before 72.
const MESSAGE_COLOURS =
	["green", "foreground", "orange", "teal", "magenta", "blue", "amber", "violet", "muted"];
const MESSAGE_DASHES =
	["7 3", "none", "2 2.5", "10 3 2 3", "4 4", "14 3", "8 2 2 2 2 2", "1.5 5"];

/**
 * Maps each message type to the CSS variables of its colour and dash pattern.
 * @param {Transmission[]} transmissions
 */
function assignMessageStyles(transmissions) {
	const classByType = new Map(transmissions.map(({ step: { message } }) =>
		[message.type, message.class]));
	const announcement = [...classByType].find(([, kind]) => kind === "announce")?.[0];
	let nextIndex = 1;

	return new Map([...classByType.keys()].map(type => {
		const index = type === announcement ? 0 : nextIndex++;

		return [type, `--message-colour: var(--${MESSAGE_COLOURS[index % MESSAGE_COLOURS.length]}); ` +
			`--dashes: ${MESSAGE_DASHES[index % MESSAGE_DASHES.length]}`];
	}));
}

/** @param {Transmission} transmission */
function getTransmissionKind(transmission) {
	return transmission.delivery === "lost" ? "lost" : transmission.step.message.class;
}

/** @param {Message} message */
function formatFieldValues({ fields }) {
	const values = Object.values(fields).flat();

	return values.length > 4 ? `${values.slice(0, 3).join(",")}…` : values.join(",");
}

/**
 * Returns the short form for labels, such as "OUT 9,2".
 * @param {Message} message
 */
function formatMessageLabel(message) {
	return `${message.type} ${formatFieldValues(message)}`.trim();
}

/**
 * Returns the long form for sentences, such as "OUT(id 9, left 2)".
 * @param {Message} message
 */
function formatMessage({ type, fields }) {
	const text = Object.entries(fields)
		.map(([name, value]) => `${name} ${formatList([value].flat(), 8)}`).join(", ");

	return text ? `${type}(${text})` : type;
}

/** @param {NodeState} state */
function formatVariables({ variables }) {
	return Object.entries(variables).map(([name, value]) => `${name}=${value ?? "–"}`);
}

/**
 * Returns the round or time at which the node's timer fires, or undefined if none is pending.
 * @param {NodeState} state
 */
function getDeadline({ timer_round, timer_ns }) {
	return timer_round ?? timer_ns;
}

/** @param {NodeState} state with a pending timer @param {number} nowNs */
function formatTimer({ timer_round, timer_ns = 0 }, nowNs) {
	return timer_round ? `at round ${formatNumber(timer_round)}` :
		`in ${formatTime(Math.max(0, timer_ns - nowNs))}`;
}

/** @param {NodeState} state @param {number} nowNs */
function describeState(state, nowNs) {
	return [getRoleName(state.role), ...formatVariables(state),
		...getDeadline(state) ? [`timeout ${formatTimer(state, nowNs)}`] : []].join(", ");
}
