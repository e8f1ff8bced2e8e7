// Puts each attached entity on whatever is on screen of its base.
//
// That *shifts* it from the position that it came with, which is of its own moment, while its base may be shown at
// another. When its base changes, so does the shift, and the difference fades.
import type { Attachment, Pose, PoseFields } from "./pose.js";
import { compose, deepestNesting, mix, origin, shiftBetween, shifted } from "./pose.js";
import type { Track } from "./track.js";

interface Rider {
  base: number | null;
  own: Pose;
  shift: Pose;
  difference: Pose;
  /** Of the difference's fading. */
  left: number;
  frame: number;
  /** In that frame. Nothing while it waits for its own base. */
  shown?: Pose;
}

const length = ({ at }: Pose): number => Math.hypot(at.x, at.y, at.z);

export class Composer {
  private readonly riders = new WeakMap<Track, Rider>();
  private frame = 1;
  private elapsed = 0;
  private fade = 0;

  constructor(
    private readonly fields: PoseFields,
    private readonly visible: ReadonlyMap<number, Track>,
  ) {}

  /** `elapsed` is since the frame before, and `fade` is how long a new difference lasts, both in ticks. */
  compose(elapsed: number, fade: number): void {
    this.frame++;
    this.elapsed = elapsed;
    this.fade = fade;
    for (const track of this.visible.values()) if (track.hasAt(this.fields.attachment)) this.place(track, 0);
  }

  private place(track: Track | undefined, depth: number): Pose | undefined {
    const { fields, frame } = this;
    const position = track?.getAt(fields.component);
    if (!track || !position || depth > deepestNesting) return undefined;
    const own = fields.read(position);
    const attachment = track.getAt(fields.attachment) as Attachment | undefined;
    if (!attachment) return own;
    let rider = this.riders.get(track);
    if (rider?.frame === frame) return rider.shown;
    const goesOn = rider?.frame === frame - 1;
    if (!rider || !goesOn)
      this.riders.set(
        track,
        (rider = { base: null, own, shift: origin(), difference: origin(), left: 0, frame }),
      );
    const before = rider.own;
    rider.own = own;
    rider.frame = frame;
    if (attachment.base === null && rider.base === null && rider.left === 0) return (rider.shown = own);

    rider.shown = undefined;
    const below = this.place(this.visible.get(attachment.base ?? 0), depth + 1);
    const base = below ? attachment.base : null;
    const composed = below ? compose(below, attachment) : own;
    if (rider.left > 0)
      rider.difference = mix(rider.difference, origin(), Math.min(1, this.elapsed / rider.left));
    rider.left = Math.max(0, rider.left - this.elapsed);
    if (rider.base !== base && goesOn) {
      rider.difference = shiftBetween(composed, shifted(shifted(own, rider.shift), rider.difference));
      rider.left = this.fade;
    }
    // Nothing slides after a teleport.
    if (rider.left > 0 && length(shiftBetween(before, own)) > Math.max(1, length(rider.difference))) {
      rider.difference = origin();
      rider.left = 0;
    }
    rider.base = base;
    rider.shift = shiftBetween(own, composed);
    rider.shown = shifted(composed, rider.difference);
    fields.write(rider.shown, position);
    track.overwrite(fields.component, position);
    return rider.shown;
  }
}
