import type { Action } from '../core/action.js';
import type { Call } from '../core/call.js';
import type { Look } from '../core/ports/driver.js';
import type { Drivers, Plan, PortName, Ports } from '../core/ports/index.js';
import type { Tool } from '../core/tool.js';
import { decideAll } from '../policy/decide.js';

/** Has each driver turn its part of a plan into actions. */
export async function actionsOf(tool: Tool, plan: Plan, drivers: Drivers, call: Call): Promise<Action[]> {
  const resolve = <Name extends PortName>(name: Name): Action[] | Promise<Action[]> => {
    const planned = plan[name];
    return planned === undefined ? [] : drivers[name].resolve(planned, call);
  };
  return (await Promise.all(tool.needs.map(resolve))).flat();
}

/** Whether every part of a plan can be resolved from the access alone. */
export function resolvesAlone(tool: Tool, plan: Plan, drivers: Drivers): boolean {
  return tool.needs.every(<Name extends PortName>(name: Name) => {
    const planned = plan[name];
    return planned !== undefined && drivers[name].resolvesAlone?.(planned);
  });
}

/** The actions of a real call, whose plan is also screened unless the rules deny it anyway. */
export async function resolvePlan(tool: Tool, plan: Plan, drivers: Drivers, call: Call): Promise<Action[]> {
  const actions = await actionsOf(tool, plan, drivers, call);
  const screen = <Name extends PortName>(name: Name): void => {
    const planned = plan[name];
    const driver = drivers[name];
    if (planned === undefined || !driver.screen) return;
    if (decideAll(actions, call.access.rules)?.verdict !== 'deny') driver.screen(planned, call);
  };
  tool.needs.forEach(screen);
  return actions;
}

/** The actions with what they would change, if the driver can tell. Only a tool that needs one port gets a preview. */
export async function previewPlan(
  tool: Tool,
  plan: Plan,
  drivers: Drivers,
  call: Call,
  look: Look,
): Promise<Action[] | undefined> {
  const preview = <Name extends PortName>(name: Name): Promise<Action[] | undefined> | undefined => {
    const planned = plan[name];
    return planned === undefined ? undefined : drivers[name].preview?.(planned, call, look);
  };
  const [only, ...others] = tool.needs;
  return only && others.length === 0 ? preview(only) : undefined;
}

/** The ports that a tool declared. The others are absent, and its own signature does not name them. */
export function openPorts(tool: Tool, drivers: Drivers, call: Call): Ports {
  const ports: Partial<Ports> = {};
  const open = <Name extends PortName>(name: Name): void => {
    ports[name] = drivers[name].open(call);
  };
  tool.needs.forEach(open);
  return ports as Ports;
}
