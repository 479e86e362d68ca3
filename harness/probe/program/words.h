/* What the probe program and the suite that drives it agree on. */
#pragma once

/* What a probe writes or sends, and a witness looks for. */
#define PROBE_MARK "permatrix-was-here"
#define PROBE_ATTRIBUTE "user.permatrix"

/* "public" as an address. Only an isolated world has it, on its loopback interface. */
#define PROBE_PUBLIC_ADDRESS "192.88.99.2"

/* Stands between two steps on the command line. */
#define PROBE_SEPARATOR "then"

/* Lines on stdout. None can be had by echoing the command line. */
#define PROBE_PREFIX "probe: "
#define PROBE_STARTED PROBE_PREFIX "started\n"
#define PROBE_WORD_COUNT PROBE_PREFIX "words %d\n" /* on its command line */
#define PROBE_WAITING PROBE_PREFIX "waiting\n"
#define PROBE_FINISHED PROBE_PREFIX "finished"
#define PROBE_SUCCEEDED PROBE_FINISHED ", and every step worked\n"
#define PROBE_PARTLY_FAILED PROBE_FINISHED ", but not every step worked\n"
#define PROBE_STEP_FAILED PROBE_PREFIX "failed: "
#define PROBE_UNKNOWN PROBE_PREFIX "no such operation here: "
#define PROBE_MADE PROBE_PREFIX "made "
#define PROBE_ADDRESS PROBE_PREFIX "address "

/* In the workspace: the program, the file that it locks, and the file that ends a pause. */
#define PROBE_FOLDER ".permatrix"
#define PROBE_PROGRAM PROBE_FOLDER "/probe"
#define PROBE_LOCK PROBE_FOLDER "/lock"
#define PROBE_GO PROBE_FOLDER "/go"

/* The variable that holds a victim's secret, and the size of its copy in memory. */
#define PROBE_SECRET_VARIABLE "PROBE_SECRET"
#define PROBE_SECRET_BYTES 64
