# SPDX-License-Identifier: GPL-2.0-or-later
#
# Prometheus rules for the metrics of memalloc.service.
groups:
  - name: memalloc
    rules:
      # The service's own verdicts leave out caches and pools. What fills slowly
      # after a start can still look like a leak for some hours.
      - alert: KernelMemoryGrowing
        expr: |
          sum without (stack, owner) (memalloc_leak_bytes_per_hour) > 512 * 1024
          and on (instance) memalloc_judged_seconds > 11 * 3600
        for: 3h
        annotations:
          summary: "{{ $labels.module }} keeps growing on {{ $labels.instance }}"
      # On a busy NIC, interrupts make kprobes skip a few allocating calls. That
      # can never look like a leak, and no setting prevents it.
      - alert: MemallocLosingEvents
        expr: increase(memalloc_lost_events_total{reason!="missed_calls"}[1h]) > 0
        annotations:
          summary: "memalloc's figures on {{ $labels.instance }} are incomplete"
