import type { Host } from '../../core/host.js';
import type { SshPlan } from '../../core/ports/ssh.js';

const FLAGS = '-NoProfile -NonInteractive -InputFormat None -OutputFormat Text -EncodedCommand';

const PREPARE = `$ProgressPreference='SilentlyContinue'
$OutputEncoding=New-Object Text.UTF8Encoding $false
try{[Console]::OutputEncoding=$OutputEncoding}catch{}
if($PSStyle){$PSStyle.OutputRendering='PlainText'}
$__ok=$true`;

/** The console would decode stdin by its code page. The script gets it both as `$input` and as `[Console]::In`. */
const READ_STDIN = '$__in=New-Object IO.StreamReader ([Console]::OpenStandardInput()),$OutputEncoding,$false';
const PASS_STDIN = `$__text=$__in.ReadToEnd()
[Console]::SetIn((New-Object IO.StringReader $__text))
$__lines=@(if($__text){$__text -replace '\\r?\\n\\z' -split '\\r?\\n'})`;
const FIRST_LINE = '$OutputEncoding.GetString([Convert]::FromBase64String($__in.ReadLine()))';

/** As in a POSIX shell the last statement decides, and a program's own code is passed on. */
const EXIT = 'if(!$__ok){if($LASTEXITCODE){exit $LASTEXITCODE};exit 1}';

/** Base64 has nothing that cmd or a login shell would interpret. A script too long for the line precedes stdin. */
export function powershellLine(
  { command, cwd, stdin }: SshPlan,
  os: Host['os'],
  maxChars: number,
): { command: string; stdin: string | undefined } {
  const script = `${command}\n\n$__ok=$?`;
  const enter = cwd === undefined ? [] : [`Set-Location -LiteralPath ${literal(cwd)} -ErrorAction Stop`];

  function line(source: string, readsStdin: boolean): string {
    const steps = readsStdin
      ? [READ_STDIN, `$__run=[scriptblock]::Create(${source})`, PASS_STDIN, '$__lines|. $__run|Out-Default']
      : [`. ([scriptblock]::Create(${source}))|Out-Default`];
    const program = [PREPARE, ...enter, ...steps, EXIT].join('\n');
    return `${os === 'windows' ? 'powershell' : 'pwsh'} ${FLAGS} ${Buffer.from(program, 'utf16le').toString('base64')}`;
  }

  const inline = line(literal(script), stdin !== undefined);
  if (inline.length <= maxChars) return { command: inline, stdin };
  return { command: line(FIRST_LINE, true), stdin: `${Buffer.from(script).toString('base64')}\n${stdin ?? ''}` };
}

/** PowerShell takes the typographic single quotes for quotes too. */
function literal(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}
