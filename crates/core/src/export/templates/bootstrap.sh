set -eu
while true; do
  found=$(kubectl -n cattle-system get deployment cattle-cluster-agent --ignore-not-found -o name)
  if [ -n "$found" ]; then
    echo "The agent exists and belongs to Rancher. Nothing was changed."
    exit 0
  fi
  if kubectl -n cattle-system get secret drover-credentials -o name; then
    break
  fi
  echo "Waiting for the Secret drover-credentials."
  sleep 10
done
kubectl apply -f support.yaml
kubectl create --save-config -f deployment.yaml
