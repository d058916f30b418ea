# Health checks for Argo CD. Add them to its ConfigMap:
#   kubectl patch configmap argocd-cm -n argocd --type merge --patch-file argocd-health.yaml
data:
  resource.customizations.health.doris.selectdb.com_DorisCluster: &cluster |
    local conditions = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, degraded = conditions.Ready, conditions.Degraded
    if ready == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "The operator has not seen this spec yet"}
    elseif obj.spec.paused or obj.spec.hibernate then
      return {status = "Suspended", message = ready.message}
    elseif degraded ~= nil and degraded.status == "True" then
      return {status = "Degraded", message = degraded.message}
    end
    return {status = ready.status == "True" and "Healthy" or "Progressing", message = ready.message}
  resource.customizations.health.disaggregated.cluster.doris.com_DorisDisaggregatedCluster: *cluster
  resource.customizations.health.doris.selectdb.com_DorisBackup: &job |
    local health = {Complete = "Healthy", Expired = "Healthy", Failed = "Degraded"}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      if condition.type == "Progressing" then
        return {status = health[obj.status.phase] or "Progressing", message = condition.message}
      end
    end
    return {status = "Progressing", message = "The operator has not seen this job yet"}
  resource.customizations.health.doris.selectdb.com_DorisRestore: *job
  resource.customizations.health.doris.selectdb.com_DorisScheduledBackup: |
    local conditions = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, last = conditions.Ready, conditions.LastBackupSucceeded
    if ready == nil or ready.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "The operator has not seen this spec yet"}
    elseif ready.status ~= "True" then
      return {status = "Degraded", message = ready.message}
    elseif obj.spec.suspend then
      return {status = "Suspended", message = ready.message}
    elseif last ~= nil and last.status ~= "True" then
      return {status = "Degraded", message = last.message}
    elseif conditions.Verified ~= nil and conditions.Verified.status ~= "True" then
      return {status = "Degraded", message = conditions.Verified.message}
    end
    return {status = "Healthy", message = ready.message}
  resource.customizations.health.doris.selectdb.com_DorisUser: |
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      if condition.type == "Ready" and condition.observedGeneration == obj.metadata.generation then
        local waits = condition.reason == "WaitingForCluster" and "Progressing" or "Degraded"
        return {status = condition.status == "True" and "Healthy" or waits, message = condition.message}
      end
    end
    return {status = "Progressing", message = "The operator has not seen this spec yet"}
