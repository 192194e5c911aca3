import { setFlagsFromString } from "node:v8";

/**
 * On a machine with memory to spare, V8 lets the garbage of a long upload or a busy worker grow to several times the live
 * data. The flags that cap the heap are read only at startup; this one is read after each collection.
 */
export function keepHeapTight(): void {
  setFlagsFromString("--heap-growing-percent=50");
}
