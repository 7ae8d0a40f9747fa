# SPDX-License-Identifier: GPL-2.0-or-later
#
# Prometheus rules for the metrics of memalloc.service.
groups:
  - name: memalloc
    rules:
      # The service's own verdicts leave out caches and pools. One on the edge of
      # proof can go again for some minutes. What fills slowly after a start can
      # look like a leak until it is full.
      - alert: KernelMemoryGrowing
        expr: |
          sum without (stack, owner) (max_over_time(memalloc_leak_bytes_per_hour[15m])) > 512 * 1024
          and on (instance) memalloc_judged_seconds > 3600
        for: 25m
        annotations:
          summary: >-
            {{ $labels.module }} keeps growing on {{ $labels.instance }}
            {{- with $labels.cgroup }}, in {{ . }}{{ end }}
            {{- with $labels.command }}, called by {{ . }}{{ end }}
      - alert: OutOfMemoryKill
        expr: increase(memalloc_oom_kills_total[15m]) > 0
        annotations:
          summary: "the OOM killer ran on {{ $labels.instance }}; see memalloc report /var/lib/memalloc"
      # On a busy NIC, interrupts make kprobes skip a few allocating calls. That
      # can never look like a leak, and no setting prevents it.
      - alert: MemallocLosingEvents
        expr: increase(memalloc_lost_events_total{reason!="missed_calls"}[1h]) > 0
        annotations:
          summary: "memalloc's figures on {{ $labels.instance }} are incomplete"
