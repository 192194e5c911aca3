import swagger from "@fastify/swagger";
import { REQUEST_BODIES } from "@drover/spec";
import type { FastifyInstance } from "fastify";
import {
  createJsonSchemaTransform,
  createJsonSchemaTransformObject,
  validatorCompiler,
} from "fastify-type-provider-zod";
import type { z } from "zod";
import { SECURITY_SCHEMES } from "./authenticate.ts";

const READ_BY_THE_ENGINE = new Set<unknown>(Object.values(REQUEST_BODIES));

/** Each route's schemas type its handler, check its parameters and make up the OpenAPI document. */
export async function useSchemas(app: FastifyInstance, version: string): Promise<void> {
  // The engine reads a body with a workflow in it, and reports all its problems at once.
  app.setValidatorCompiler<z.ZodType>((route) =>
    READ_BY_THE_ENGINE.has(route.schema) ? () => true : validatorCompiler(route),
  );
  app.setSerializerCompiler(() => (body) => JSON.stringify(body));

  const options = { zodToJsonConfig: REQUEST_BODIES.options };
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Drover", version },
      components: { securitySchemes: SECURITY_SCHEMES },
      security: Object.keys(SECURITY_SCHEMES).map((scheme) => ({ [scheme]: [] })),
    },
    transform: createJsonSchemaTransform(options),
    transformObject: createJsonSchemaTransformObject(options),
  });
}
