import { ANY, isKnown, names, type Word } from '../command/command.js';
import { notKnown, notSpelledOut, type Objection } from './entry.js';

const BARE =
  names(`-H -L -P -a -and -o -or -not -depth -xdev -mount -follow -daystart -noleaf -ignore_readdir_race -empty
  -true -false -readable -writable -executable -nouser -nogroup -print -print0 -ls -prune -quit`);
const VALUED =
  names(`-name -iname -path -ipath -wholename -iwholename -lname -ilname -regex -iregex -regextype -type -xtype
  -maxdepth -mindepth -size -perm -user -group -uid -gid -links -inum -samefile -fstype -mtime -atime -ctime -mmin -amin
  -cmin -used -newer -anewer -cnewer -newermt -newerat -newerct -printf`);

/** The command after `-exec` is judged by itself. */
export function findGrammar(args: readonly Word[]): Objection {
  // No action of find has a dot or a slash in its name, so a wildcard with one cannot become an action.
  const unsure = args.find(({ shape }) => shape.includes(ANY) || !(isKnown(shape) || /^\w|[./]/.test(shape)));
  if (unsure) return notSpelledOut(unsure);
  let running = false;
  for (let at = 0; at < args.length; at++) {
    const shape = args[at]?.shape ?? '';
    if (running) running = shape !== ';' && !(shape === '+' && args[at - 1]?.shape === '{}');
    else if (shape === '-exec') running = true;
    else if (VALUED.has(shape)) at++;
    else if (shape.startsWith('-') && !BARE.has(shape)) return notKnown(args[at]?.text ?? '');
  }
  return undefined;
}
