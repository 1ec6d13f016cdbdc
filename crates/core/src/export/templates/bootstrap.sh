set -eu
while true; do
  found=$(kubectl -n cattle-system get deployment cattle-cluster-agent --ignore-not-found -o name)
  if [ -n "$found" ]; then
    echo "The agent exists and belongs to Rancher. Nothing was changed."
    exit 0
  fi
  jobs=$(kubectl -n default get jobs -o name)
  if echo "$jobs" | grep /cattle-cleanup-; then
    echo "Waiting for Rancher's clean-up Job to go, since it would delete the agent. You can delete that Job."
  elif kubectl -n cattle-system get secret drover-credentials -o name; then
    break
  else
    echo "Waiting for the Secret drover-credentials."
  fi
  sleep 10
done
kubectl apply -f support.yaml
kubectl create --save-config -f deployment.yaml
