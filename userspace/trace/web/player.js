// SPDX-License-Identifier: GPL-2.0-only
// Playback controls of the replay page. Playback pauses mid-tick, so that messages are in transit.
"use strict";

const PLAYER_SPEEDS = [0.5, 1, 2, 4, 8, 16, 32, 64]; // ticks per second
const PLAYER_STEP_SPEED = 3;

class Player {
	/** @param {number} tickCount @param {(time: number) => void} render */
	constructor(tickCount, render) {
		const bar = addHtml(document.body, "footer");
		/** @param {string} id @param {string} text @param {string} title @param {() => void} action */
		const addButton = (id, text, title, action) =>
			Object.assign(addHtml(bar, "button", { id, title }, text), { onclick: action });

		this.lastTick = tickCount - 1;
		this.render = render;
		this.position = this.target = this.frameRequest = 0;
		this.isPlaying = false;
		addButton("first", "Start", "Home", () => this.seek(0));
		addButton("back", "‹ Back", "Left arrow", () => this.step(-1));
		this.playButton = addButton("play", "Play", "Space", () => this.togglePlayback());
		addButton("forward", "Step ›", "Right arrow", () => this.step(1));
		addButton("last", "End", "End", () => this.seek(this.lastTick));
		this.slider = addHtml(bar, "input",
			{ id: "slider", type: "range", min: 0, max: this.lastTick, "aria-label": "Step" });
		this.slider.oninput = () => this.seek(this.slider.valueAsNumber);
		this.counter = addHtml(bar, "output", { id: "position" });
		this.speed = addHtml(bar, "select", { id: "speed", title: "+ and -", "aria-label": "Speed" });
		for (const speed of PLAYER_SPEEDS)
			addHtml(this.speed, "option", { value: speed }, `${speed}×`);
		this.speed.value = `${PLAYER_SPEEDS.find(speed => speed >= 1 && tickCount / speed <= 60) ?? 64}`;
		this.bindKeys();
	}

	bindKeys() {
		/** @type {Record<string, () => void>} */
		const keyActions = {
			" ": () => this.togglePlayback(),
			Home: () => this.seek(0),
			End: () => this.seek(this.lastTick),
			ArrowLeft: () => this.step(-1),
			ArrowRight: () => this.step(1),
			PageUp: () => this.step(-1), // sent by presentation remotes
			PageDown: () => this.step(1),
			"+": () => this.changeSpeed(1),
			"-": () => this.changeSpeed(-1),
		};

		for (const [key, action] of Object.entries(keyActions))
			addKeyAction(key, action);
	}

	/** @param {number} delta */
	changeSpeed(delta) {
		this.speed.value = `${PLAYER_SPEEDS[this.speed.selectedIndex + delta] ?? this.speed.value}`;
	}

	redraw() {
		this.slider.valueAsNumber = Math.round(this.position);
		this.counter.textContent = `${Math.round(this.position)} / ${this.lastTick}`;
		this.playButton.textContent = this.isPlaying ? "Pause" : "Play";
		this.render(this.position + 0.5);
	}

	/** @param {number} tick */
	seek(tick) {
		cancelAnimationFrame(this.frameRequest);
		this.isPlaying = false;
		this.position = this.target = Math.max(0, Math.min(this.lastTick, tick));
		this.redraw();
	}

	/**
	 * Moves by `delta` ticks, after jumping to the end of a step that is still being animated.
	 * @param {number} delta
	 */
	step(delta) {
		this.seek(this.isPlaying ? Math.round(this.position) : this.target);
		this.animateTo(this.target + delta);
	}

	togglePlayback() {
		if (this.isPlaying) {
			this.seek(Math.round(this.position));
			return;
		}
		this.seek(this.target === this.lastTick ? 0 : this.target);
		this.isPlaying = true;
		this.animateTo(this.lastTick);
	}

	/** @param {number} tick */
	animateTo(tick) {
		let previousTime = performance.now();
		const renderFrame = () => {
			const now = performance.now(), remaining = this.target - this.position;
			const speed = this.isPlaying ? Number(this.speed.value) : PLAYER_STEP_SPEED;
			const distance = speed * (now - previousTime) / 1000;

			previousTime = now;
			if (Math.abs(remaining) <= distance) {
				this.seek(this.target);
				return;
			}
			this.position += Math.sign(remaining) * distance;
			this.redraw();
			this.frameRequest = requestAnimationFrame(renderFrame);
		};

		this.target = Math.max(0, Math.min(this.lastTick, tick));
		renderFrame();
	}
}
