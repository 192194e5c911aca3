import { Fault } from "./errors.ts";

const MAX_OPERATIONS = 50_000_000;
const MAX_ALLOCATED_MIB = 256;
const MAX_TEXT_CHARS = 32 * 2 ** 20;
const MAX_DEPTH = 256;

/** Native code gets through about this many characters while the interpreter evaluates one term. */
const CHARS_PER_OPERATION = 8;

// What V8 needs, roughly.
const TEXT_HEADER_BYTES = 16;
const CHAR_BYTES = 2;
const CONTAINER_HEADER_BYTES = 48;
const ITEM_BYTES = 8;

/**
 * The time and memory that one condition or one template may use. Work is counted and never timed, so the same
 * expression on the same data passes or fails on every machine. Whatever can be much larger than its operands
 * is paid for before it is built.
 */
export class Budget {
  #operations = 0;
  #allocatedBytes = 0;

  work(operations: number): void {
    this.#operations += operations;
    if (this.#operations > MAX_OPERATIONS) {
      throw new Fault(`it takes more than ${MAX_OPERATIONS} operations; do this work in a tool`);
    }
  }

  scan(chars: number): void {
    this.work(chars / CHARS_PER_OPERATION);
  }

  allocateText(chars: number): void {
    this.checkTextLength(chars);
    this.#allocate(TEXT_HEADER_BYTES + chars * CHAR_BYTES);
  }

  allocateItems(items: number, containers = 1): void {
    this.#allocate(containers * CONTAINER_HEADER_BYTES + items * ITEM_BYTES);
  }

  checkTextLength(chars: number): void {
    if (chars > MAX_TEXT_CHARS) throw new Fault(`it builds a text of more than ${MAX_TEXT_CHARS} characters`);
  }

  checkDepth(depth: number): void {
    if (depth > MAX_DEPTH) throw new Fault(`it uses a value nested more than ${MAX_DEPTH} deep`);
  }

  #allocate(bytes: number): void {
    this.#allocatedBytes += bytes;
    if (this.#allocatedBytes > MAX_ALLOCATED_MIB * 2 ** 20) {
      throw new Fault(`it builds more than ${MAX_ALLOCATED_MIB} MiB of values; do this work in a tool`);
    }
  }
}
