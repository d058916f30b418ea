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
      - alert: SecretMergerAbsent
        expr: absent(secret_merger_leader == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: No replica of secret-merger is running, so nothing is merged or revoked.
