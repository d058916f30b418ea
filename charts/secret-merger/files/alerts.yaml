groups:
  - name: secret-merger
    rules:
      - alert: SecretMergerRevocationHeld
        expr: max(secret_merger_held_revocations) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A primary still holds a value that its owner has taken back.
          description: >-
            `kubectl get events -A --field-selector reason=RevocationHeld` names it. Fix the error
            in its `kmerge.io/error` annotation, or end its pause.
      - alert: SecretMergerPrimaryFailing
        expr: max(secret_merger_failing_primaries) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A primary no longer follows its sources.
          description: >-
            The controller's log names it. Its `kmerge.io/error` annotation and its events give
            the cause.
      - alert: SecretMergerCopyFailing
        expr: max(secret_merger_failing_copies) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A namespace lacks an up-to-date copy of a primary.
          description: >-
            `kubectl get events -A --field-selector reason=CopyFailed` names the primary. Its
            `kmerge.io/copy-error` annotation gives the cause.
      - alert: SecretMergerCertificateExpiring
        expr: min by (primary_namespace, primary) (secret_merger_first_expiry_timestamp_seconds) - time() < 14 * 86400
        labels:
          severity: warning
          namespace: "{{ $labels.primary_namespace }}"
        annotations:
          summary: A certificate in {{ $labels.primary }} has expired, or will within 14 days.
          description: >-
            `secret-merger explain {{ $labels.primary }}` gives the time and the sources. Renew it, or
            take it out. `kmerge.io/expired: drop` does that when it has expired.
      - alert: SecretMergerAbsent
        expr: absent(secret_merger_leader == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: No replica of secret-merger is running, so nothing is merged or revoked.
