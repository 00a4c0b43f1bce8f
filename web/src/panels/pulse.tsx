import { Graph } from "../graph/Graph";
import { Legend } from "../graph/Legend";

export default function SwarmPulse() {
  return (
    <div class="graph-panel fill">
      <Graph />
      <Legend />
    </div>
  );
}
