---
AWSTemplateFormatVersion: "2010-09-09"
Description: An Auto Scaling group of workers that join with nodename-boot, and what their controller needs

Parameters:
  Image:
    Type: AWS::EC2::Image::Id
    Description: An image that nodename.kube.image has sealed
  InstanceType:
    Type: String
    Default: m7i.large
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
  SecurityGroups:
    Type: List<AWS::EC2::SecurityGroup::Id>
  JoinParameter:
    Type: String
    Default: /kube/prod/join
    AllowedPattern: (/[\w-]+)+

Resources:
  # Many roles may read every parameter, so it is this key that keeps the token from them.
  JoinKey:
    Type: AWS::KMS::Key
    Properties:
      Description: Encrypts the parameter with which workers join
      EnableKeyRotation: true
      KeyPolicy:
        Version: "2012-10-17"
        Statement:
          - Sid: LeaveItToIam
            Effect: Allow
            Principal:
              AWS: {Fn::Sub: "arn:${AWS::Partition}:iam::${AWS::AccountId}:root"}
            Action: kms:*
            Resource: "*"

  JoinKeyAlias:
    Type: AWS::KMS::Alias
    Properties:
      AliasName: {Fn::Sub: "alias${JoinParameter}"}
      TargetKeyId: {Ref: JoinKey}

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: ec2.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: join
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [ssm:GetParameter]
                Resource:
                  Fn::Sub: arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${JoinParameter}
              - Effect: Allow
                Action: [kms:Decrypt]
                Resource: {Fn::GetAtt: [JoinKey, Arn]}

  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [{Ref: WorkerRole}]

  # Attach these two to the role of the machine that runs the timer and nodename.kube.events.
  PublishPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [ssm:GetParameter, ssm:PutParameter]
            Resource:
              Fn::Sub: arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${JoinParameter}
          - Effect: Allow
            Action: [ssm:DescribeParameters]
            Resource: "*"
          - Effect: Allow
            Action: [kms:Decrypt, kms:Encrypt]
            Resource: {Fn::GetAtt: [JoinKey, Arn]}

  EventsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [sqs:ReceiveMessage, sqs:ChangeMessageVisibility, sqs:DeleteMessage]
            Resource: {Fn::GetAtt: [Queue, Arn]}
          - Effect: Allow
            Action: [autoscaling:RecordLifecycleActionHeartbeat, autoscaling:CompleteLifecycleAction]
            Resource:
              Fn::Sub: "arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:\
                autoScalingGroup:*:autoScalingGroupName/${AWS::StackName}"
          - Effect: Allow
            Action: [ec2:DescribeInstances]
            Resource: "*"

  LaunchTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: {Ref: Image}
        InstanceType: {Ref: InstanceType}
        SecurityGroupIds: {Ref: SecurityGroups}
        IamInstanceProfile:
          Arn: {Fn::GetAtt: [WorkerProfile, Arn]}
        # With one hop, only pods on the host's network reach the role's credentials.
        MetadataOptions: {HttpTokens: required, HttpPutResponseHopLimit: 1}
        UserData:
          Fn::Base64:
            Fn::Sub: |
              #cloud-config
              write_files:
                - path: /etc/nodename/boot.d/50-group.yml
                  content: |
                    nodename_join_parameter: ${JoinParameter}
                    nodename_topology_labels: true

  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    DependsOn: [LifecycleRule, QueuePolicy]
    Properties:
      AutoScalingGroupName: {Ref: AWS::StackName}
      MinSize: "0"
      MaxSize: "10"
      CapacityRebalance: true
      VPCZoneIdentifier: {Ref: Subnets}
      LaunchTemplate:
        LaunchTemplateId: {Ref: LaunchTemplate}
        Version: {Fn::GetAtt: [LaunchTemplate, LatestVersionNumber]}
      LifecycleHookSpecificationList:
        - LifecycleHookName: nodes-launch
          LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
          HeartbeatTimeout: 900
          DefaultResult: ABANDON
        - LifecycleHookName: nodes
          LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
          HeartbeatTimeout: 300
          DefaultResult: CONTINUE

  Queue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties: {MessageRetentionPeriod: 3600, SqsManagedSseEnabled: true}

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [{Ref: Queue}]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: {Fn::GetAtt: [Queue, Arn]}
            Condition:
              ArnEquals:
                aws:SourceArn:
                  - Fn::GetAtt: [LifecycleRule, Arn]
                  - Fn::GetAtt: [InstanceRule, Arn]

  LifecycleRule:
    Type: AWS::Events::Rule
    Properties:
      State: ENABLED
      EventPattern:
        source: [aws.autoscaling]
        detail-type: [EC2 Instance-launch Lifecycle Action, EC2 Instance-terminate Lifecycle Action]
        detail:
          AutoScalingGroupName: [{Ref: AWS::StackName}]
          LifecycleHookName: [nodes, nodes-launch]
      Targets:
        - {Id: queue, Arn: {Fn::GetAtt: [Queue, Arn]}}

  InstanceRule:
    Type: AWS::Events::Rule
    Properties:
      State: ENABLED
      EventPattern:
        source: [aws.ec2]
        detail-type:
          - EC2 Spot Instance Interruption Warning
          - EC2 Instance Rebalance Recommendation
          - EC2 Instance State-change Notification
      Targets:
        - {Id: queue, Arn: {Fn::GetAtt: [Queue, Arn]}}

Outputs:
  QueueUrl:
    Value: {Ref: Queue}
  JoinKey:
    Value: {Ref: JoinKeyAlias}
  PublishPolicy:
    Value: {Ref: PublishPolicy}
  EventsPolicy:
    Value: {Ref: EventsPolicy}
