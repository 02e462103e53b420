<!-- Unitree Go1 on flat ground, in spheres and capsules. Dimensions, masses, inertias and limits are
     Unitree's figures for the robot, as given in unitree_ros (BSD-3-Clause). -->
<mujoco model="go1">
  <compiler angle="radian"/>
  <!-- One robot is one island, and few of its geoms are near anything: both searches only cost time. -->
  <option timestep="0.01" cone="elliptic" impratio="100">
    <flag island="disable" midphase="disable"/>
  </option>

  <default>
    <default class="robot">
      <!-- The robot touches the floor, and never itself. -->
      <geom contype="1" conaffinity="0" condim="1" margin="0.001" rgba="0.75 0.77 0.8 1"/>
      <joint axis="0 1 0" damping="0.5" armature="0.01" frictionloss="0.2"/>
      <position kp="35" kv="0.5" forcerange="-23.7 23.7"/>
      <default class="hip">
        <joint axis="1 0 0" range="-0.863 0.863"/>
        <geom type="sphere" size="0.046"/>
      </default>
      <default class="thigh">
        <joint range="-0.686 4.501"/>
        <geom type="capsule" size="0.015" fromto="0 0 0 0 0 -0.2"/>
      </default>
      <default class="calf">
        <joint range="-2.818 -0.888"/>
        <position forcerange="-35.55 35.55"/>
        <geom type="capsule" size="0.012" fromto="0 0 0 0 0 -0.17"/>
      </default>
      <default class="foot">
        <geom type="sphere" size="0.02" pos="0 0 -0.213" priority="1" condim="6"
              friction="0.4 0.02 0.01" rgba="0.1 0.1 0.1 1"/>
      </default>
    </default>
  </default>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64" rgb1="0.36 0.4 0.38"
             rgb2="0.46 0.5 0.48"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="2 2"/>
  </asset>

  <worldbody>
    <light directional="true" pos="0 0 4" dir="0.2 0.3 -1"/>
    <geom name="floor" type="plane" size="0 0 0.1" material="tiles"/>

    <body name="base" childclass="robot" pos="0 0 0.445">
      <freejoint name="root"/>
      <inertial mass="5.204" pos="0.0223 0.002 -0.0005" diaginertia="0.01681 0.06301 0.07165"/>
      <geom name="trunk" type="capsule" size="0.057" fromto="-0.17 0 0 0.22 0 0"/>
      <site name="imu"/>
      <body name="FL_hip" pos="0.1881 0.04675 0">
        <inertial mass="0.591" pos="-0.00566 -0.00875 0" diaginertia="0.000334 0.000619 0.000401"/>
        <joint name="FL_hip_joint" class="hip"/>
        <geom name="FL_hip" class="hip" pos="0 0.06 0"/>
        <body name="FL_thigh" pos="0 0.08 0">
          <inertial mass="0.92" pos="-0.00334 -0.01805 -0.03345" diaginertia="0.004432 0.004486 0.00074"/>
          <joint name="FL_thigh_joint" class="thigh"/>
          <geom name="FL_thigh" class="thigh"/>
          <body name="FL_calf" pos="0 0 -0.213">
            <inertial mass="0.1959" pos="0.0043 0 -0.1462" diaginertia="0.001484 0.001497 0.000036"/>
            <joint name="FL_calf_joint" class="calf"/>
            <geom name="FL_calf" class="calf"/>
            <geom name="FL" class="foot"/>
          </body>
        </body>
      </body>
      <body name="FR_hip" pos="0.1881 -0.04675 0">
        <inertial mass="0.591" pos="-0.00566 0.00875 0" diaginertia="0.000334 0.000619 0.000401"/>
        <joint name="FR_hip_joint" class="hip"/>
        <geom name="FR_hip" class="hip" pos="0 -0.06 0"/>
        <body name="FR_thigh" pos="0 -0.08 0">
          <inertial mass="0.92" pos="-0.00334 0.01805 -0.03345" diaginertia="0.004432 0.004486 0.00074"/>
          <joint name="FR_thigh_joint" class="thigh"/>
          <geom name="FR_thigh" class="thigh"/>
          <body name="FR_calf" pos="0 0 -0.213">
            <inertial mass="0.1959" pos="0.0043 0 -0.1462" diaginertia="0.001484 0.001497 0.000036"/>
            <joint name="FR_calf_joint" class="calf"/>
            <geom name="FR_calf" class="calf"/>
            <geom name="FR" class="foot"/>
          </body>
        </body>
      </body>
      <body name="RL_hip" pos="-0.1881 0.04675 0">
        <inertial mass="0.591" pos="0.00566 -0.00875 0" diaginertia="0.000334 0.000619 0.000401"/>
        <joint name="RL_hip_joint" class="hip"/>
        <geom name="RL_hip" class="hip" pos="0 0.06 0"/>
        <body name="RL_thigh" pos="0 0.08 0">
          <inertial mass="0.92" pos="-0.00334 -0.01805 -0.03345" diaginertia="0.004432 0.004486 0.00074"/>
          <joint name="RL_thigh_joint" class="thigh"/>
          <geom name="RL_thigh" class="thigh"/>
          <body name="RL_calf" pos="0 0 -0.213">
            <inertial mass="0.1959" pos="0.0043 0 -0.1462" diaginertia="0.001484 0.001497 0.000036"/>
            <joint name="RL_calf_joint" class="calf"/>
            <geom name="RL_calf" class="calf"/>
            <geom name="RL" class="foot"/>
          </body>
        </body>
      </body>
      <body name="RR_hip" pos="-0.1881 -0.04675 0">
        <inertial mass="0.591" pos="0.00566 0.00875 0" diaginertia="0.000334 0.000619 0.000401"/>
        <joint name="RR_hip_joint" class="hip"/>
        <geom name="RR_hip" class="hip" pos="0 -0.06 0"/>
        <body name="RR_thigh" pos="0 -0.08 0">
          <inertial mass="0.92" pos="-0.00334 0.01805 -0.03345" diaginertia="0.004432 0.004486 0.00074"/>
          <joint name="RR_thigh_joint" class="thigh"/>
          <geom name="RR_thigh" class="thigh"/>
          <body name="RR_calf" pos="0 0 -0.213">
            <inertial mass="0.1959" pos="0.0043 0 -0.1462" diaginertia="0.001484 0.001497 0.000036"/>
            <joint name="RR_calf_joint" class="calf"/>
            <geom name="RR_calf" class="calf"/>
            <geom name="RR" class="foot"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="FL_hip" joint="FL_hip_joint" class="hip"/>
    <position name="FL_thigh" joint="FL_thigh_joint" class="thigh"/>
    <position name="FL_calf" joint="FL_calf_joint" class="calf"/>
    <position name="FR_hip" joint="FR_hip_joint" class="hip"/>
    <position name="FR_thigh" joint="FR_thigh_joint" class="thigh"/>
    <position name="FR_calf" joint="FR_calf_joint" class="calf"/>
    <position name="RL_hip" joint="RL_hip_joint" class="hip"/>
    <position name="RL_thigh" joint="RL_thigh_joint" class="thigh"/>
    <position name="RL_calf" joint="RL_calf_joint" class="calf"/>
    <position name="RR_hip" joint="RR_hip_joint" class="hip"/>
    <position name="RR_thigh" joint="RR_thigh_joint" class="thigh"/>
    <position name="RR_calf" joint="RR_calf_joint" class="calf"/>
  </actuator>

  <keyframe>
    <key name="standing" qpos="0 0 0.3  1 0 0 0  0 0.8 -1.5  0 0.8 -1.5  0 1 -1.5  0 1 -1.5"
         ctrl="0 0.8 -1.5  0 0.8 -1.5  0 1 -1.5  0 1 -1.5"/>
  </keyframe>
</mujoco>
