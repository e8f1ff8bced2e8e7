# Needs Agones 1.59. Earlier ones scale below the servers in use as load falls, and so retire busy ones.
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
      # In matches: enough for a rollout at maxCapacity. docs/deploy.md has the rule for a smaller fleet, or for
      # slower nodes. Not a percentage, which would follow the count down to nothing as old servers withdraw.
      bufferSize: 800
      minCapacity: 800
      maxCapacity: 10000
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 5
