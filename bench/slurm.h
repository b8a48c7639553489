// Jobs on a Slurm cluster, through sinfo and sbatch.
#pragma once

#include "base/error.h"

#include <stdio.h>

// Its texts are interned.
struct job {
    const char *name;     // such as "partition a100"
    const char *stem;     // its files are STEM.json and STEM.log
    GPtrArray *wishes;    // the sbatch options that choose its GPU
    const char *id;       // Slurm's, once it has accepted the job
    const char *cluster;  // an option that names its cluster, if sbatch named one
    GStrv partitions;     // that have its type and are up, if the cluster's list gave the type
    const char *run;      // the id of the run that came back
    const char *obstacle; // why it cannot start, where that is known
    GPid sbatch;          // waits for the job; 0 once that has ended
    FILE *replies;        // its standard output
};

// What tells GPU types apart. Each is a list that ends with NULL, or NULL.
struct gpu_types {
    char **partitions, **constraints, **gres;
};

// An array of struct job *, which owns them: one for each type, or if there is none, one for each
// type of GPU that the cluster lists.
GPtrArray *slurm_jobs(const struct gpu_types *types, GError **error);

// Writes the batch script into the folder that the jobs will run in.
bool slurm_prepare(const char *directory, GError **error);

// Submits `command`, an `addrbench run` without its --db. `extra` holds more options for sbatch,
// or is NULL. sbatch's own messages go to standard error.
bool slurm_submit(struct job *job, const char *directory, char *const *extra,
                  const char *const *command, GError **error);

// Whether a submitted job has ended. If so, anything but exit status 0 sets the error.
bool slurm_has_ended(struct job *job, GError **error);

// Asks Slurm whether the job is queued where it cannot start. If so it is cancelled, and ends with
// that as its error.
void slurm_check_queued(struct job *job);
