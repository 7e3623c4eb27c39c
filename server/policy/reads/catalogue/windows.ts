import { byName } from '../entry.js';

/** What is known to only read in a cmdlet or a program of Windows. Names are in lower case, and count only in full. */
export interface Cmdlet {
  /** Its parameters, without their dashes. None of them names another computer. */
  parameters?: string;
  /** What its arguments must match when joined by spaces. */
  only?: RegExp;
  /** It shows the content of the files that it is given: `always` if it takes even text in a pipeline for a path. */
  opens?: 'always' | 'files';
  /** It puts files into the pipeline. */
  lists?: true;
}

const PATHS = 'path literalpath filter include exclude force';
const getChildItem: Cmdlet = {
  parameters: `${PATHS} recurse depth file directory hidden name attributes`,
  lists: true,
};
const getContent: Cmdlet = {
  parameters: 'path literalpath tail totalcount head first last raw encoding wait',
  opens: 'always',
};
const getProcess: Cmdlet = { parameters: 'name id includeusername module fileversioninfo' };
const sortObject: Cmdlet = { parameters: 'property descending unique top bottom', only: /^[^/]*$/ };
const setLocation: Cmdlet = { parameters: 'path literalpath' };
const writeOutput: Cmdlet = { parameters: '' };
/** Listing some classes acts: Win32_Product repairs packages, and Win32_PingStatus sends packets. */
const WMI_CLASS =
  /^(?!.+-class)(-class(name)? )?win32_(operatingsystem|computersystem|processor|bios|logicaldisk|diskdrive|volume|physicalmemory|pagefileusage|service|process|networkadapter(configuration)?|quickfixengineering)( |$)/i;

export const CMDLETS = byName<Cmdlet>({
  'get-childitem gci': getChildItem,
  'get-item gi resolve-path get-acl': { parameters: PATHS, lists: true },
  'test-path': { parameters: `${PATHS} pathtype` },
  'get-content gc': getContent,
  'get-filehash': { parameters: 'path literalpath algorithm', opens: 'always' },
  'select-string sls': {
    parameters:
      'path literalpath pattern simplematch casesensitive notmatch allmatches context list quiet raw encoding',
    opens: 'files',
  },
  'set-location sl': setLocation,
  'get-location gl get-timezone get-culture get-host get-uptime get-executionpolicy get-computerinfo': {
    parameters: 'property list',
  },
  'get-date': { parameters: 'date format uformat asutc' },
  'get-process gps': getProcess,
  'get-service gsv': { parameters: 'name displayname include exclude dependentservices requiredservices' },
  'get-winevent': { parameters: 'logname providername listlog maxevents oldest filterxpath' },
  'get-eventlog': { parameters: 'logname newest entrytype source instanceid message after before list' },
  'get-ciminstance gcim get-wmiobject gwmi': { parameters: 'class classname filter property', only: WMI_CLASS },
  'get-counter': { parameters: 'counter sampleinterval maxsamples listset' },
  'get-hotfix': { parameters: 'id description' },
  'get-psdrive get-volume get-disk get-partition get-physicaldisk': {
    parameters: 'name psprovider driveletter number disknumber',
  },
  'get-nettcpconnection get-netudpendpoint': {
    parameters: 'state localport remoteport localaddress remoteaddress owningprocess',
  },
  'get-netipaddress get-netipconfiguration get-netadapter get-netroute get-netneighbor get-dnsclientserveraddress': {
    parameters: 'name addressfamily interfacealias interfaceindex destinationprefix',
  },
  'get-netfirewallrule get-netfirewallprofile': { parameters: 'name displayname enabled direction action' },
  'get-scheduledtask get-scheduledtaskinfo': { parameters: 'taskname taskpath' },
  'get-localuser get-localgroup get-localgroupmember get-smbshare get-windowsfeature get-website get-iissite': {
    parameters: 'name group',
  },
  'get-module': { parameters: 'name listavailable' },
  'where-object where ?': {
    parameters: 'property value eq ne gt ge lt le like notlike match notmatch contains notcontains in notin not and or',
  },
  'select-object select': { parameters: 'property expandproperty excludeproperty first last skip unique index' },
  'sort-object': sortObject,
  'group-object group': { parameters: 'property noelement' },
  'measure-object measure': { parameters: 'property sum average minimum maximum line word character' },
  'format-table ft format-list fl format-wide': { parameters: 'property autosize wrap hidetableheaders groupby' },
  'convertto-json convertfrom-json convertto-csv out-string out-null': {
    parameters: 'depth compress notypeinformation width stream',
  },
  'get-member gm': { parameters: 'name membertype' },
  'write-output write-host': writeOutput,
  'start-sleep': { parameters: 'seconds milliseconds' },
});

/** Programs of Windows, and the aliases that are other programs elsewhere. `/s` would name another computer. */
export const WINDOWS_ONLY = byName<Cmdlet>({
  'dir ls': getChildItem,
  'type cat': getContent,
  ps: getProcess,
  sort: sortObject,
  cd: setLocation,
  echo: writeOutput,
  'hostname ver systeminfo pwd': { only: /^$/ },
  whoami: { only: /^(\/(all|user|groups|priv) ?)*$/i },
  ipconfig: { only: /^(\/all|\/displaydns)?$/i },
  netstat: { only: /^(-[abenors]+ ?|-p (tcp|udp) ?)*$/i },
  tasklist: { only: /^(\/(v|svc|nh) ?|\/fo \w+ ?|\/fi \w+ \w\w [\w.*-]+ ?)*$/i },
  'sc.exe': { only: /^(query|queryex|qc)( [\w.-]+)?$/i },
  findstr: { only: /^(\/[ivnr] )*(\/c:)?[\w:.-]+$/i, opens: 'files' },
});
