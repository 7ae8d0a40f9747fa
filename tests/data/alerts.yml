# SPDX-License-Identifier: GPL-2.0-or-later
#
# For "promtool test rules": a module that leaks, one whose caches fill, and a trickle.
rule_files:
  - ../../packaging/memalloc.rules.yml
tests:
  - interval: 1m
    input_series:
      - series: memalloc_leak_bytes_per_hour{instance="a",stack="1f",owner="submit",module="leaky",cgroup="/db",command="pg"}
        values: 1000000+0x65 stale _x8 1000000+0x800
      - series: memalloc_leak_bytes_per_hour{instance="a",stack="2f",owner="note",module="trickle"}
        values: 65536+0x900
      - series: memalloc_module_outstanding_bytes{instance="a",module="kernel"}
        values: 0+4194304x900
      - series: memalloc_oom_kills_total{instance="a"}
        values: 0+0x100 1+0x800
      - series: memalloc_judged_seconds{instance="a"}
        values: 0+60x900
      - series: memalloc_lost_events_total{instance="a",reason="objects"}
        values: 0+0x800 5+0x100
      - series: memalloc_lost_events_total{instance="a",reason="missed_calls"}
        values: 0+3x900
    alert_rule_test:
      - eval_time: 80m
        alertname: KernelMemoryGrowing
      - eval_time: 90m
        alertname: KernelMemoryGrowing
        exp_alerts:
          - exp_labels: {instance: a, module: leaky, cgroup: /db, command: pg}
            exp_annotations: {summary: "leaky keeps growing on a, in /db, called by pg"}
      - eval_time: 99m
        alertname: OutOfMemoryKill
      - eval_time: 105m
        alertname: OutOfMemoryKill
        exp_alerts:
          - exp_labels: {instance: a}
            exp_annotations: {summary: "the OOM killer ran on a; see memalloc report /var/lib/memalloc"}
      - eval_time: 11h
        alertname: MemallocLosingEvents
      - eval_time: 14h
        alertname: MemallocLosingEvents
        exp_alerts:
          - exp_labels: {instance: a, reason: objects}
            exp_annotations: {summary: "memalloc's figures on a are incomplete"}
  # The manual's sum over a fleet.
  - interval: 1m
    input_series:
      - series: memalloc_stack_outstanding_bytes{instance="a",stack="1f",owner="submit",module="leaky"}
        values: "1000"
      - series: memalloc_stack_outstanding_bytes{instance="b",stack="1f",owner="submit",module="leaky"}
        values: "24"
    promql_expr_test:
      - expr: topk(10, sum by (stack, owner, module) (memalloc_stack_outstanding_bytes))
        exp_samples:
          - labels: '{stack="1f",owner="submit",module="leaky"}'
            value: 1024
