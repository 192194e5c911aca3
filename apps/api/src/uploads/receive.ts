import { buffer } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import type { Settings } from "@drover/engine";
import type { ItemSource } from "@drover/items";
import { DroverError } from "@drover/spec";
import multipart from "@fastify/multipart";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { parseJson } from "../json-body.ts";
import { formatOf } from "./formats.ts";
import { awaitClient, bounded, type Bounds } from "./inflow.ts";
import { applyQuery, type UploadQuery } from "./query.ts";

/** Stands for a body that is left on the wire, for `receiveUpload`. */
const UNREAD = Symbol("unread");

type Upload = Omit<ItemSource, "options"> & { request?: unknown };

export function acceptUploads(app: FastifyInstance): void {
  // As streams, the parts are bounded here, and the JSON one is parsed like any body.
  app.register(multipart, { isPartAFile: () => true, limits: { fileSize: Number.MAX_SAFE_INTEGER } });
  app.addContentTypeParser("*", (_request, _payload, done) => done(null, UNREAD));
}

export function isUpload(request: FastifyRequest): boolean {
  return request.body === UNREAD || request.isMultipart();
}

/** Calls `use` with the request and its items, which it reads as they arrive. */
export async function receiveUpload<Result>(
  reply: FastifyReply,
  query: UploadQuery,
  settings: Settings,
  use: (body: unknown, items: ItemSource) => Promise<Result>,
): Promise<Result> {
  const { request } = reply;
  const chunks = request.raw.iterator({ destroyOnReturn: false });
  try {
    const { request: given, ...file }: Upload = request.isMultipart()
      ? await openParts(request, settings)
      : { format: formatOf(request.mediaType ?? ""), bytes: bounded(chunks, fileBounds(settings)) };
    const { body, options } = applyQuery(query, given);
    return await use(body, { ...file, options });
  } catch (error) {
    if (error instanceof DroverError && error.code === "UploadStalled") {
      reply.header("connection", "close");
    } else {
      await chunks.return?.();
      await discardRest(reply, settings.uploadIdleMs);
    }
    throw error;
  }
}

async function openParts(request: FastifyRequest, settings: Settings): Promise<Upload> {
  const { uploadIdleMs: idleMs, maxBodyBytes } = settings;
  const parts = request.files();
  const nextPart = async () => {
    const next = await awaitClient(parts.next(), idleMs);
    return next.done ? undefined : next.value;
  };

  let part = await nextPart();
  let given: unknown;
  if (part?.fieldname === "request") {
    const bounds = { idleMs, maxBytes: maxBodyBytes, setting: "DROVER_MAX_BODY_BYTES" };
    given = parseJson(
      'The "request" part',
      await buffer(bounded(part.file[Symbol.asyncIterator](), bounds)),
      settings.limits,
    );
    part = await nextPart();
  }
  if (part?.fieldname !== "items") throw wrongParts();

  const { file, mimetype, filename } = part;
  async function* bytes() {
    yield* bounded(file[Symbol.asyncIterator](), fileBounds(settings));
    // Only the end of the form shows that the file came whole.
    if (await nextPart()) throw wrongParts();
  }
  return { request: given, format: formatOf(mimetype, filename), bytes: bytes() };
}

function fileBounds({ uploadIdleMs, maxUploadBytes }: Settings): Bounds {
  return { idleMs: uploadIdleMs, maxBytes: maxUploadBytes, setting: "DROVER_MAX_UPLOAD_BYTES" };
}

function wrongParts(): DroverError {
  return new DroverError("InvalidRequest", 'Send a part named "request", then one named "items", and no other.');
}

/**
 * Closing a socket with unread data resets it, and the client may then never see the refusal. So the rest is read and
 * dropped, for up to `patienceMs`: after the answer, or before it if the connection is to close with the answer.
 */
async function discardRest({ request: { raw }, raw: response }: FastifyReply, patienceMs: number): Promise<void> {
  raw.unpipe();
  raw.on("data", () => {}).resume();
  const drained = finished(raw, { signal: AbortSignal.timeout(patienceMs) }).catch(() => {
    if (response.writableEnded) raw.socket.destroy();
  });
  if (!response.shouldKeepAlive) await drained;
}
