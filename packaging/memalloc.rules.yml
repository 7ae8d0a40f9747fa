# SPDX-License-Identifier: GPL-2.0-or-later
#
# Prometheus rules for the metrics of memalloc.service.
groups:
  - name: memalloc
    rules:
      # Caches fill after a start, so the first six hours do not count.
      - alert: KernelMemoryGrowing
        expr: |
          memalloc_module_outstanding_bytes
            - memalloc_module_outstanding_bytes offset 6h > 256 * 1024 * 1024
          and on (instance) memalloc_tracked_seconds > 12 * 3600
        for: 1h
        annotations:
          summary: "{{ $labels.module }} keeps growing on {{ $labels.instance }}"
      # On a busy NIC, interrupts make kprobes skip a few allocating calls. That
      # can never look like a leak, and no setting prevents it.
      - alert: MemallocLosingEvents
        expr: increase(memalloc_lost_events_total{reason!="missed_calls"}[1h]) > 0
        annotations:
          summary: "memalloc's figures on {{ $labels.instance }} are incomplete"
