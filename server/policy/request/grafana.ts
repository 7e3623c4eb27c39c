import { isObject } from '../../core/formats/json.js';
import { names } from '../command/command.js';
import { named, type Outgoing, READ, type RequestEffect, textOf, unambiguousJson, write } from './request.js';

const REQUEST_FIELDS = names('queries from to range debug');
/** What a query for Prometheus or Loki has, or one of Grafana's own expressions. None of those languages can write. */
const QUERY_FIELDS = names(`refId datasource datasourceId key hide requestId intervalMs maxDataPoints queryType format
  expr instant range interval intervalFactor step legendFormat editorMode exemplar utcOffsetSec maxLines direction
  type expression reducer`);

const statement = (why: string): RequestEffect => write(why, 'a raw statement');

/**
 * Grafana hands a query to whichever data source has its uid, and SQL, InfluxQL, Flux and many plug-ins can write. The type
 * that a query claims proves nothing, so its fields decide.
 */
export function grafanaQueryEffect(request: Outgoing): RequestEffect {
  const body = unambiguousJson(textOf(request) || '{}');
  const queries = isObject(body) ? [body.queries ?? []].flat() : [];
  if (!isObject(body) || !queries.every(isObject)) return statement('its queries are not plain JSON');
  const others = [
    ...Object.keys(body).filter((name) => !REQUEST_FIELDS.has(name)),
    ...queries.flatMap((query) => Object.keys(query)).filter((name) => !QUERY_FIELDS.has(name)),
  ];
  return others.length > 0 ? statement(`the query field ${named(others)} may carry a statement that writes`) : READ;
}
