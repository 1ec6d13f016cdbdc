# Made up for the tests.
lab:
  token: kubectl apply -f https://rancher.example.com/v3/import/zxwvtsrqpnmlkjhgfdcb9876542zxwvtsrqpnmlkjhgfdcb9876542_c-7xk2p.yaml
store:
  token: 2456789bcdfghjklmnpqrstvwxz2456789bcdfghjklmnpqrstvwxz
made-in-form:
  token: https://rancher.example.com/v3/import/9876542zxwvtsrqpnmlkjhgfdcb9876542zxwvtsrqpnmlkjhgfdcb_c-m-7xk2p4bd.yaml
