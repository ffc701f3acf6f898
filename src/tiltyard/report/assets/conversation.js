// What a language model and its world said, kept in step with a replay.

class ConversationView {
  constructor(lines) {
    this.steps = lines.map(([step]) => step);
    this.items = lines.map(([step, speaker, parts]) => {
      const heading = Object.assign(element("button", "speaker", speaker, element("span", "", `step ${step}`)), { type: "button" });
      heading.onclick = () => this.seek?.(step);
      const texts = parts.map(([kind, text]) => element("div", kind, text));
      return element("li", `from-${speaker}`, heading, ...(texts.length ? texts : [element("div", "aside", "(nothing)")]));
    });
    this.list = Object.assign(element("ol", "", ...this.items), { tabIndex: 0, ariaLabel: "Conversation" });
    this.node = element("div", "conversation", this.list);
  }

  // Mark what was last said by a frame, and dim what is still to come.
  show(frame) {
    const now = this.steps.findLast((step) => step <= frame);
    if (now === this.now) return;
    this.now = now;
    this.items.forEach((item, i) => {
      item.classList.toggle("now", this.steps[i] === now);
      item.classList.toggle("later", this.steps[i] > now);
    });
    // Keep in view the call that is being carried out, and as much as fits of what led to it.
    const [first, last] = [this.steps.indexOf(now), this.steps.lastIndexOf(now)].map((i) => this.items[i]);
    const overflow = last.offsetTop + last.offsetHeight - this.list.clientHeight;
    this.list.scrollTop = now && Math.max(first.offsetTop, overflow);
  }
}
