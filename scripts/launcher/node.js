import { dirname } from "node:path";

const NODE_MAJOR = 24;

/**
 * The folder of the Node that the steps run on. Call it once the dependencies are installed.
 *
 * @param {{ required: boolean }} options Whether an older Node cannot do the task at all.
 */
export async function chooseNode({ required }) {
  const running = dirname(process.execPath);
  if (Number.parseInt(process.versions.node, 10) >= NODE_MAJOR) return running;

  const { condaPrograms } = await import("../../packages/embedded/src/host/conda.js");
  const installed = await condaPrograms([`nodejs=${NODE_MAJOR}`], console.error);
  if (installed !== undefined) return installed;

  const advice = `Install Node ${NODE_MAJOR}, or micromamba so that Drover can fetch a private copy.`;
  if (required && !process.features.typescript) {
    console.error(`This command runs TypeScript directly, which Node ${process.versions.node} cannot. ${advice}`);
    process.exit(1);
  }
  console.error(`Going on with Node ${process.versions.node}, which some dependencies no longer support. ${advice}`);
  return running;
}
