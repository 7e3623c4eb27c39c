import { z } from 'zod';
import type { Operation } from '../team/operation.js';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const errorSchema = z.object({ error: z.string(), code: z.string(), hint: z.string().optional() });

/** OpenAPI 3.1, generated from the schemas that the operations really parse with. */
export function openApi(operations: readonly Operation[], publicUrl: string, version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const operation of operations) {
    const [method, path] = operation.route?.split(' ') ?? [];
    if (!method || !path) continue;
    const template = path.replace(/:(\w+)/g, '{$1}');
    paths[template] = { ...paths[template], [method.toLowerCase()]: describe(operation, method, template) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Reacher admin API', version },
    servers: [{ url: `${publicUrl}/api/v1` }],
    security: [{ adminToken: [] }],
    components: { securitySchemes: { adminToken: { type: 'http', scheme: 'bearer' } } },
    paths,
  };
}

function describe({ name, summary, input, output, takesBytes }: Operation, method: string, template: string): object {
  const { properties = {}, required = [] } = jsonSchemaOf(input, 'input');
  const hasBody = method !== 'GET' && method !== 'DELETE' && !takesBytes;
  const inPath = (field: string): boolean => template.includes(`{${field}}`);
  const fields = Object.entries(properties).filter(([field]) => !takesBytes || field !== 'bytes');
  const body: JsonSchema = {
    type: 'object',
    properties: Object.fromEntries(fields.filter(([field]) => !inPath(field))),
    required: required.filter((field) => !inPath(field)),
  };
  const json = (schema: JsonSchema): object => ({ 'application/json': { schema } });
  const isStream = output.safeParse(new Response()).data instanceof Response;
  return {
    operationId: name,
    summary,
    parameters: fields
      .filter(([field]) => inPath(field) || !hasBody)
      .map(([field, schema]) => ({
        name: field,
        in: inPath(field) ? 'path' : 'query',
        required: inPath(field) || required.includes(field),
        schema,
      })),
    ...(hasBody && { requestBody: { content: json(body) } }),
    ...(takesBytes && { requestBody: { content: { 'application/octet-stream': {} } } }),
    responses: {
      200: { description: 'Done', content: isStream ? { '*/*': {} } : json(jsonSchemaOf(output, 'output')) },
      default: { description: 'The cause, and the next step', content: json(jsonSchemaOf(errorSchema, 'output')) },
    },
  };
}

function jsonSchemaOf(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, {
    io,
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      if (zodSchema instanceof z.ZodDate) Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
    },
  });
  return described;
}
