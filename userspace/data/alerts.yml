# SPDX-License-Identifier: GPL-2.0-only
# Example alerts on the metrics of `ringnl stats --prometheus`.
groups:
  - name: ringnl
    rules:
      - alert: RingnlNoLeader
        # The lease's holder or an elected leader will do, as a ring may use either.
        expr: ringnl_has_leader == 0 unless ringnl_lease_has_holder == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} knows no leader of ring {{ $labels.ring }}"

      - alert: RingnlNoSpareVote
        # The metric is 0 without a holder or candidate, because no votes are counted.
        expr: ringnl_lease_spare_votes < 0 or (ringnl_lease_spare_votes == 0 and ringnl_lease_has_holder == 1)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Ring {{ $labels.ring }} cannot afford to lose another member"

      - alert: RingnlWrongKey
        expr: increase(ringnl_frames_dropped_total{reason="wrong_key"}[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} gets frames of ring {{ $labels.ring }} with a wrong key"
