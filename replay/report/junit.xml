{{=counts}}tests="{{tests}}" failures="{{failures}}" errors="{{errors}}" skipped="{{skipped}}" time="0"{{/counts}}{{=body}}{{message}}
{{detail}}{{#source}}Trace {{trace}}, seq {{seq}}.
{{#rule}}{{remedy}}
{{/rule}}{{/source}}{{/body}}<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="bellglass" {{>counts}}>
  {{#suites}}
  <testsuite name="bellglass.{{suite}}" {{>counts}}>
    {{#judge}}
    <properties><property name="judgeStatus" value="{{.}}"/></properties>
    {{/judge}}
    {{#cases}}
    {{#passed}}
    <testcase classname="bellglass.{{suite}}" name="{{title}}" time="0"/>
    {{/passed}}
    {{^passed}}
    <testcase classname="bellglass.{{suite}}" name="{{title}}" time="0">
      {{#isSkipped}}
      <skipped message="{{label}}: {{message}}{{#waiver}} Reason: {{.}}{{/waiver}}"/>
      <system-out>{{>body}}</system-out>
      {{/isSkipped}}
      {{^isSkipped}}
      {{#element}}
      <{{.}} type="{{label}}" message="{{message}}">{{>body}}</{{.}}>
      {{/element}}
      {{^element}}
      <system-out>{{label}}: {{>body}}</system-out>
      {{/element}}
      {{/isSkipped}}
    </testcase>
    {{/passed}}
    {{/cases}}
  </testsuite>
  {{/suites}}
</testsuites>
