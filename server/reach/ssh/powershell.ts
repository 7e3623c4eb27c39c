import type { Host } from '../../core/host.js';
import type { SshPlan } from '../../core/ports/ssh.js';

const FLAGS = '-NoProfile -NonInteractive -InputFormat None -OutputFormat Text -EncodedCommand';

const PREPARE = `$ProgressPreference='SilentlyContinue'
$OutputEncoding=New-Object Text.UTF8Encoding $false
try{[Console]::OutputEncoding=$OutputEncoding}catch{}
if($PSStyle){$PSStyle.OutputRendering='PlainText'}`;

/** The console would decode stdin by its code page. The script gets it both as `$input` and as `[Console]::In`. */
const OPEN_STDIN = '$__in=New-Object IO.StreamReader ([Console]::OpenStandardInput()),$OutputEncoding,$false';
const NEXT_LINE = '$OutputEncoding.GetString([Convert]::FromBase64String($__in.ReadLine()))';
const PASS_STDIN = `$__text=$__in.ReadToEnd()
[Console]::SetIn((New-Object IO.StringReader $__text))
$__lines=@(if($__text){$__text -replace '\\r?\\n\\z' -split '\\r?\\n'})`;

/** Parsed alone first, so that a syntax error quotes the script and nothing of ours. */
const COMPILE = `try{$__run=[scriptblock]::Create($__src);$__run=[scriptblock]::Create($__src+"\`n\`n"+'$__ok=$?')}
catch{if(!$__run){[Console]::Error.WriteLine($_.Exception.InnerException.Message);exit 1}}`;

/**
 * The formatter holds a table back and `exit` would discard it, so it is ended in a `finally`. As in a POSIX shell the
 * last statement decides the exit code, and a program's own is passed on.
 */
const run = (feed: string): string => `$__ok=$true
$__out={Out-String -Stream -Width 200|Out-Default}.GetSteppablePipeline()
$__out.Begin($true)
try{${feed}. $__run|ForEach-Object{$__out.Process($_)}}finally{$__out.End()}
if(!$__ok){if($LASTEXITCODE){exit $LASTEXITCODE};exit 1}`;

/** Base64 has nothing that cmd or a login shell would interpret. What is too long for the line precedes stdin. */
export function powershellLine(
  { command, cwd, stdin }: SshPlan,
  os: Host['os'],
  maxChars: number,
): { command: string; stdin: string | undefined } {
  function line(expressionFor: (text: string) => string, readsStdin: boolean): string {
    const steps = [
      PREPARE,
      readsStdin && OPEN_STDIN,
      `$__src=${expressionFor(command)}`,
      cwd !== undefined && `Set-Location -LiteralPath (${expressionFor(cwd)}) -ErrorAction Stop`,
      readsStdin && PASS_STDIN,
      COMPILE,
      run(readsStdin ? '$__lines|' : ''),
    ];
    const encoded = Buffer.from(steps.filter(Boolean).join('\n'), 'utf16le').toString('base64');
    return `${os === 'windows' ? 'powershell' : 'pwsh'} ${FLAGS} ${encoded}`;
  }

  const inline = line(literal, stdin !== undefined);
  if (inline.length <= maxChars) return { command: inline, stdin };
  const ahead = [command, cwd ?? []].flat().map((text) => `${Buffer.from(text).toString('base64')}\n`);
  return { command: line(() => NEXT_LINE, true), stdin: ahead.join('') + (stdin ?? '') };
}

/** PowerShell takes the typographic single quotes for quotes too. */
function literal(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}
