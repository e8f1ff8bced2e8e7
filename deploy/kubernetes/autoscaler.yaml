apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: matchwood
spec:
  fleetName: matchwood
  policy:
    type: Counter
    counter:
      key: rooms
      # In matches. Keep more spare than can begin while a new node starts.
      bufferSize: 200
      minCapacity: 200
      maxCapacity: 10000
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 10
