// The run that the form would queue, in a few lines.
import type { Schemas } from "../api/types";
import { formatCount, plural } from "../format";
import { Pairs } from "../ui/Pairs";

export function Plan({ spec, total_steps: steps }: Schemas["DryRun"]) {
  if (!spec) return null;
  const { model, input, optimizer, schedule, epochs } = spec;
  const named = "plugin" in model ? model.plugin : "application" in model && model.application;
  const length = plural(steps ?? 0, "step");
  return (
    <Pairs
      pairs={[
        ["Model", named || model.name],
        ["Input", `${input.size.join(" × ")}, ${plural(input.channels, "channel")}`],
        ["Length", epochs ? `${plural(epochs, "epoch")}, ${length}` : length],
        [
          "Batch",
          `${formatCount(spec.batch_size)} on ${plural(spec.towers * spec.machines, "tower")}`,
        ],
        ["Optimizer", `${optimizer.name} at ${optimizer.learning_rate}, ${schedule.name}`],
        ["Best by", spec.checkpoints.metric],
      ]}
    />
  );
}
